// Turns recipes into loops. A whole tree of them runs in one loop, with no array in between, unless
// that would repeat costly work or read what the loop has overwritten.
#pragma once

#include <functional>

#include "frontend/numpy/state.h"

namespace lanewise::frontend::numpy {

/// Uninitialised.
View allocate(State& state, const ir::Type& element, Ints shape);
/// Gives storage that has only a recipe its memory.
void materialize(State& state, const std::shared_ptr<Storage>& storage);
/// Whether its tree of recipes is so large that it should not grow further.
bool is_too_deep(const Storage& storage);

ir::Value* load(State& state, const View& view, const Ints& indices);
/// `target[...] = source`, as if all of the source were read first.
void assign(State& state, const View& target, Operand source);
/// Makes it safe to write `target`: computes now what would otherwise read it later.
void prepare_write(State& state, const View& target);
/// These two take a view of memory that is ready to be written.
void store(State& state, const View& target, const Ints& indices, ir::Value* value);
void add_atomically(State& state, const View& target, const Ints& indices, ir::Value* value);

/// Computes the parts of `source` that a loop over `shape` should not, and calls `build`, which
/// builds that loop. If only the run can tell whether operands stretch, it is called for both
/// cases.
void sweep(State& state, const Operand& source, const Ints& shape,
           const std::function<void()>& build);
/// Within `sweep`.
ir::Value* element(State& state, const Operand& source, const Ints& indices);
/// A parallel loop over a box, or just its body if that has one point.
void for_each_index(State& state, const Ints& shape, const std::function<void(const Ints&)>& body);
/// A serial loop.
void for_each_step(State& state, const Int& begin, const Int& end,
                   const std::function<void(const Int&)>& body);

}  // namespace lanewise::frontend::numpy
