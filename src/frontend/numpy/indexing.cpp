#include "frontend/numpy/indexing.h"

#include <algorithm>
#include <limits>

#include "frontend/numpy/calls.h"
#include "frontend/numpy/fusion.h"
#include "frontend/numpy/scalars.h"
#include "ir/arrays.h"

namespace lanewise::frontend::numpy {
namespace {

using ir::DType;
using ir::Opcode;

Values parts_of(const Value& key) { return PyTuple_Check(key.ptr()) ? items_of(key) : Values{key}; }

bool is_ellipsis(nb::handle part) { return part.ptr() == Py_Ellipsis; }

Int wrap(Integers& z, const Int& index, const Int& extent) {
  if (z.proves(-index - 1)) return index + extent;
  if (z.holds(index)) return index;
  if (z.holds(-index - 1)) return index + extent;
  return z.select(z.compare(Opcode::Lt, index, 0), index + extent, index);
}

struct Stretch {
  Int start;
  Int count;
};

/// The indices of a slice whose step has the given sign and magnitude.
Stretch resolve(State& state, const PySliceObject& slice, const Int& extent, bool ascends,
                const Int& magnitude) {
  Integers& z = state.z;
  const Int low = ascends ? 0 : -1;
  const Int high = extent + low;
  // A bound beyond the far end only makes the slice empty, so a small one needs no clamp there.
  const auto bound = [&](PyObject* given, bool is_lower) {
    if (given == Py_None) return is_lower ? low : high;
    const Int written = to_int(state, nb::borrow(given));
    Int index = wrap(z, written, extent);
    if (is_lower || !written.is_constant()) index = z.max(index, low);
    if (!is_lower || !written.is_constant()) index = z.min(index, high);
    return index;
  };
  const Int start = bound(slice.start, ascends);
  const Int stop = bound(slice.stop, !ascends);
  const Int length = z.max(ascends ? stop - start : start - stop, 0);
  return {start, z.floor_divide(length - 1, magnitude) + 1};
}

Stretch resolve(State& state, const PySliceObject& slice, const Int& extent, const Int& step) {
  Integers& z = state.z;
  if (z.holds(step - 1)) return resolve(state, slice, extent, true, step);
  if (z.holds(-step - 1)) return resolve(state, slice, extent, false, -step);
  state.check(z.compare(Opcode::Ne, step, 0), PyExc_ValueError, "slice step cannot be zero");
  ir::Value* ascends = z.compare(Opcode::Gt, step, 0);
  const Stretch up = resolve(state, slice, extent, true, step);
  ir::Value* negatable = z.intern(
      Opcode::Max, {z.emit(step), z.emit(-std::numeric_limits<std::int64_t>::max())}, DType::I64);
  const Stretch down = resolve(state, slice, extent, false, -z.of(negatable));
  return {z.select(ascends, up.start, down.start),
          z.max(z.select(ascends, up.count, down.count), 0)};
}

/// `choices` says, for each old axis, how its index follows from the new ones.
View compose(Integers& z, const View& view, Ints shape, const std::vector<Subscript>& choices) {
  View result = view;
  result.shape = std::move(shape);
  for (Subscript& subscript : result.subscripts) {
    if (subscript.axis < 0) continue;
    const Subscript& choice = choices[subscript.axis];
    subscript = {subscript.start + z.multiply(subscript.step, choice.start),
                 z.multiply(subscript.step, choice.step), choice.axis};
  }
  return result;
}

ir::Value* make_view(State& state, const View& view, const Ints& shape, const Ints& strides) {
  Integers& z = state.z;
  ir::Builder& b = state.builder();
  const Storage& storage = *view.storage;
  Int offset = 0;
  for (std::size_t k = 0; k < view.subscripts.size(); ++k) {
    offset = offset + z.multiply(view.subscripts[k].start, storage.strides[k]);
  }
  ir::Values extents;
  ir::Values steps;
  for (const Int& extent : shape) extents.push_back(z.emit(extent));
  for (const Int& stride : strides) steps.push_back(z.emit(stride));
  // The two parts of a complex number always lie together.
  if (is_complex(view.element())) steps.push_back(z.emit(1));
  return ir::view(b, storage.memory, z.emit(offset + std::max(view.part, 0)), extents, steps,
                  view.element().shape());
}

}  // namespace

View view_of(State& state, const Value& value) {
  if (const auto* selection = content_of<Selection>(value)) {
    const Selection parts = *selection;
    state.back_in(parts.home, [&] {
      const Value packed = call_language(state, "pack", {parts.mask, parts.values});
      as_dynamic(value)->replace(view_of(state, packed));
    });
  }
  if (const auto* view = content_of<View>(value)) return *view;
  return view_of(
      state, is_array(value) ? state.capture(value) : call_language(state, "to_array", {value}));
}

int rank_of(State& state, const Value& value) {
  if (content_of<Selection>(value) != nullptr) return 1;
  return is_number(value) ? 0 : view_of(state, value).rank();
}

bool is_basic_key(State& state, const Value& key) {
  return std::ranges::all_of(parts_of(key), [&](const Value& part) {
    return part.is_none() || is_ellipsis(part) || PySlice_Check(part.ptr()) ||
           (is_number(part) && is_integral(state, part));
  });
}

bool names_one_element(const View& view, const Value& key) {
  const Values parts = parts_of(key);
  return std::ssize(parts) == view.rank() && std::ranges::all_of(parts, is_number);
}

Int checked_index(State& state, const Int& index, const Int& extent, int axis) {
  Integers& z = state.z;
  Int wrapped = wrap(z, index, extent);
  if (z.holds(wrapped) && z.holds(extent - wrapped - 1)) return wrapped;
  const auto as_unsigned = [&](const Int& value) {
    return z.intern(Opcode::Cast, {z.emit(value)}, DType::U64);
  };
  state.check(z.intern(Opcode::Lt, {as_unsigned(wrapped), as_unsigned(extent)}, DType::U1),
              PyExc_IndexError,
              Message("index ") << index << fmt::format(" is out of bounds for axis {}", axis)
                                << std::string(" with size ") << extent);
  Ints& checked = z.scopes.back().checked;
  checked.insert(checked.end(), {wrapped, extent - wrapped - 1});
  return wrapped;
}

View apply_key(State& state, const View& view, const Value& key) {
  Values parts = parts_of(key);
  const auto ellipses = std::ranges::count_if(parts, is_ellipsis);
  const auto indexed = std::ssize(parts) - ellipses - std::ranges::count_if(parts, &Value::is_none);
  if (ellipses > 1) {
    throw state.fault(PyExc_IndexError, "an index can only have a single ellipsis ('...')");
  }
  if (indexed > view.rank()) {
    throw state.fault(
        PyExc_IndexError,
        fmt::format("too many indices for array: array is {}-dimensional, but {} were "
                    "indexed",
                    view.rank(), indexed));
  }
  if (ellipses == 0) parts.push_back(nb::ellipsis());
  Ints shape;
  std::vector<Subscript> choices;
  const auto keep = [&](const Int& start, const Int& step, const Int& count) {
    choices.push_back(count == 1 ? Subscript{start}
                                 : Subscript{start, step, static_cast<int>(shape.size())});
    shape.push_back(count);
  };
  for (const Value& part : parts) {
    const int axis = static_cast<int>(choices.size());
    if (part.is_none()) {
      shape.emplace_back(1);
    } else if (is_ellipsis(part)) {
      for (auto k = indexed; k < view.rank(); ++k) keep(0, 1, view.shape[choices.size()]);
    } else if (PySlice_Check(part.ptr())) {
      const auto& slice = *reinterpret_cast<PySliceObject*>(part.ptr());
      const Int step = slice.step == Py_None ? 1 : to_int(state, nb::borrow(slice.step));
      const auto [start, count] = resolve(state, slice, view.shape[axis], step);
      keep(start, step, count);
    } else {
      choices.push_back({checked_index(state, to_int(state, part), view.shape[axis], axis)});
    }
  }
  return compose(state.z, view, std::move(shape), choices);
}

View rearrange(const View& view, Ints shape, const std::vector<int>& axes) {
  View result = view;
  result.shape = std::move(shape);
  for (Subscript& subscript : result.subscripts) {
    if (subscript.axis >= 0) subscript.axis = axes[subscript.axis];
    if (subscript.axis < 0) subscript.step = 0;
  }
  return result;
}

Ints strides_of(State& state, const View& view) {
  materialize(state, view.storage);
  Ints strides(view.rank());
  for (std::size_t k = 0; const Subscript& subscript : view.subscripts) {
    const Int step = state.z.multiply(subscript.step, view.storage->strides[k++]);
    if (subscript.axis >= 0) strides[subscript.axis] = strides[subscript.axis] + step;
  }
  // An axis with one index may have any stride, and C order's suits those who look at the result.
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    if (view.shape[axis] != 1 || strides[axis] != 0) continue;
    strides[axis] = axis + 1 == view.rank()
                        ? Int(view.element().shape().size())
                        : state.z.multiply(strides[axis + 1], view.shape[axis + 1]);
  }
  return strides;
}

ir::Value* to_ir_array(State& state, const View& view) {
  const Ints strides = strides_of(state, view);
  return view.is_whole() ? view.storage->memory : make_view(state, view, view.shape, strides);
}

View restride(State& state, const View& view, const Ints& shape, const Ints& strides) {
  materialize(state, view.storage);
  const std::shared_ptr<Storage> storage = state.new_storage(view.element(), shape);
  storage->origins = view.storage->origins;
  storage->memory = make_view(state, view, shape, strides);
  storage->strides = strides;
  View result(storage);
  result.is_read_only = view.is_read_only;
  return result;
}

View transposed(const View& matrix) {
  return rearrange(matrix, {matrix.shape[1], matrix.shape[0]}, {1, 0});
}

}  // namespace lanewise::frontend::numpy
