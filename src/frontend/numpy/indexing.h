// Views: basic indexing, and the rearrangement of axes. None of it copies or builds a loop.
#pragma once

#include "frontend/numpy/state.h"

namespace lanewise::frontend::numpy {

/// Of an array, a number, or a nested sequence of those. A selection is packed first.
View view_of(State& state, const Value& value);
int rank_of(State& state, const Value& value);

/// Whether `key` has only integers, slices, None and `...`.
bool is_basic_key(State& state, const Value& key);
View apply_key(State& state, const View& view, const Value& key);
/// Whether a basic key names one element, so that reading gives a number.
bool names_one_element(const View& view, const Value& key);

/// Counts a negative index from the end, and raises IndexError if it is out of range.
Int checked_index(State& state, const Int& index, const Int& extent, int axis);

/// The view of this shape in which each old axis follows the new one that `axes` gives for it, or
/// stays at index 0 where that is -1.
View rearrange(const View& view, Ints shape, const std::vector<int>& axes);

View transposed(const View& matrix);

/// Of a view of memory, in scalars.
Ints strides_of(State& state, const View& view);
/// A view of memory as an array of the IR.
ir::Value* to_ir_array(State& state, const View& view);
/// Other extents and strides over the memory that starts at the view's first element.
View restride(State& state, const View& view, const Ints& shape, const Ints& strides);

}  // namespace lanewise::frontend::numpy
