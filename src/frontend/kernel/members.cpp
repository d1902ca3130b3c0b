#include "frontend/kernel/members.h"

#include <algorithm>

#include "frontend/kernel/language.h"
#include "frontend/kernel/numbers.h"
#include "frontend/kernel/references.h"
#include "frontend/kernel/sparse.h"
#include "frontend/record.h"

namespace lanewise::frontend::kernel {
namespace {

/// One entry for each axis: tuples, lists and vectors are spliced in.
void flatten_index(Context& context, const Value& index, Values& flat) {
  context.check_stack();
  const Symbol* symbol = as_symbol(index);
  if (symbol != nullptr && symbol->type.is_numeric() && symbol->type.shape().rank == 1) {
    for (Value& item : items_of(items_of_aggregate(context, index)))
      flat.push_back(std::move(item));
  } else if (is_sequence(index) || is_static_matrix(index)) {
    for (const Value& item : items_of(index)) flatten_index(context, item, flat);
  } else {
    flat.push_back(index);
  }
}

Values flatten_index(Context& context, const Value& index) {
  Values flat;
  if (!index.is_none()) flatten_index(context, index, flat);
  return flat;
}

/// Moves diagnostics from a subscript to one of its `count` indices, or to them all if some were
/// spliced in.
[[nodiscard]] Override<Location> at_index(Context& context, std::size_t position,
                                          std::size_t count) {
  Node node = context.location.node;
  if (node.kind() == Syntax::Subscript) node = node[Field::slice];
  if (node.kind() == Syntax::Tuple && node.list(Field::elts).size() == count) {
    node = node.list(Field::elts)[position];
  }
  return {context.location, {context.location.definition, node}};
}

ir::Value* to_index(Context& context, const Value& index) {
  if (PySlice_Check(index.ptr())) {
    throw context.error(ErrorKind::Syntax, "an array cannot be sliced in a kernel")
        .help("loop over the indices, or pass a sliced NumPy array as an argument");
  }
  if (const auto known = is_symbol(index) ? std::nullopt : known_integer(context, index)) {
    const bool is_small = *known == static_cast<std::int32_t>(*known);
    return context.builder().integer(is_small ? ir::DType::I32 : ir::DType::I64, *known);
  }
  ir::Value* number = is_number(index) ? to_ir(context, index) : nullptr;
  if (number != nullptr && number->type.is_scalar() && ir::is_integer(number->dtype()))
    return number;
  CompileError error = context.error(ErrorKind::Type, "index is {}, not an integer",
                                     number == nullptr ? describe(index) : describe(number->type));
  if (number == nullptr || !ir::is_float(number->dtype())) throw std::move(error);
  throw std::move(error).help("use // for integer division, or convert with int()");
}

Value element_of(Context& context, const Value& object, const Value& index, Node written) {
  const Array array = array_of(context, object, written);
  const Values flat = flatten_index(context, index);
  if (Value list = list_of(context, object, flat)) return list;
  Reference element{
      .root = array.root, .bounds = array.bounds, .site = context.access_site(written)};
  for (const Value& item : flat) {
    const auto here = at_index(context, element.indices.size(), flat.size());
    element.indices.push_back(to_index(context, item));
  }
  const int rank = array.root->type.array().rank();
  if (std::ssize(flat) == rank) return context.symbol(std::move(element));
  CompileError error = context.error(ErrorKind::Index, "a {}-D array is accessed with {} {}", rank,
                                     flat.size(), flat.size() == 1 ? "index" : "indices");
  if (rank == 0) throw std::move(error).help("index a 0-D array with [None]");
  if (std::ssize(flat) < rank || array.root->type.shape().rank == 0) throw std::move(error);
  throw std::move(error).help("select a component with a second subscript, as in x[i][k]");
}

/// What one item of a subscript selects from an axis of this extent.
Pick to_pick(Context& context, const Value& item, int extent) {
  if (PySlice_Check(item.ptr())) {
    if (holds_symbol(item)) {
      throw context.error(ErrorKind::Type, "the bounds of a slice must be static");
    }
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(item.ptr(), &start, &stop, &step) < 0) throw nb::python_error();
    const Py_ssize_t count = PySlice_AdjustIndices(extent, &start, &stop, step);
    if (count == 0) throw context.error(ErrorKind::Index, "the slice selects no component");
    if (count == extent && step == 1) return {};
    Pick pick{Pick::Kind::Several};
    for (Py_ssize_t k = 0; k < count; ++k)
      pick.positions.push_back(static_cast<int>(start + (k * step)));
    return pick;
  }
  const std::optional<std::int64_t> known = known_integer(context, item);
  if (!known) return {.kind = Pick::Kind::Runtime, .index = to_index(context, item)};
  if (*known < 0 || *known >= extent) {
    CompileError error = context.error(
        ErrorKind::Index, "index {} is out of range for {} components", *known, extent);
    throw *known < 0 ? std::move(error).help("negative indices do not wrap") : std::move(error);
  }
  return {Pick::Kind::One, {static_cast<int>(*known)}};
}

/// Applies picks to the axes that `reference` keeps. Fails for a runtime index into a slice.
bool narrow(Reference& reference, std::span<const Pick> picks) {
  for (Pick& outer : reference.picks) {
    if (picks.empty() || !outer.keeps_axis()) continue;
    Pick inner = picks.front();
    picks = picks.subspan(1);
    if (inner.kind == Pick::Kind::Whole) continue;
    if (outer.kind == Pick::Kind::Several) {
      if (inner.kind == Pick::Kind::Runtime) return false;
      for (int& position : inner.positions) position = outer.positions[position];
    }
    outer = std::move(inner);
  }
  return true;
}

/// The components of an IR value that static picks select.
ir::Value* extract(Context& context, ir::Value* aggregate, std::span<const Pick> picks) {
  Reference view{.root = aggregate};
  narrow(view, picks);
  if (view.is_whole()) return aggregate;
  const ir::Shape shape = aggregate->type.shape();
  for (int axis = 0; axis < 2; ++axis) {
    Pick& pick = view.picks[axis];
    if (pick.kind != Pick::Kind::Whole) continue;
    for (int k = 0; k < shape.extent(axis); ++k) pick.positions.push_back(k);
  }
  ir::Builder& builder = context.builder();
  ir::Values components;
  for (const int i : view.picks[0].positions) {
    for (const int j : view.picks[1].positions) {
      components.push_back(builder.extract(aggregate, (i * shape.cols) + j));
    }
  }
  return builder.make(view.type().shape(), std::move(components));
}

std::vector<Pick> to_picks(Context& context, const Value& index, const ir::Type& type) {
  const Values flat = flatten_index(context, index);
  if (type.is_scalar())
    throw context.error(ErrorKind::Type, "{} cannot be indexed", describe(type));
  if (flat.empty() || std::ssize(flat) > type.shape().rank) {
    throw context.error(ErrorKind::Index, "{} is accessed with {} indices", describe(type),
                        flat.size());
  }
  std::vector<Pick> picks;
  for (int axis = 0; const Value& item : flat) {
    const auto here = at_index(context, axis, flat.size());
    picks.push_back(to_pick(context, item, type.shape().extent(axis++)));
  }
  return picks;
}

Value static_subscript(Context& context, const Value& object, const Value& index) {
  if (object.is_none()) {
    throw context.error(ErrorKind::Type, "None cannot be indexed")
        .help(
            "test for it with lw.static(x is not None); an array's .grad is None if it has no "
            "gradient, which needs_grad=True or requires_grad gives it");
  }
  if (const auto known = is_symbol(index) ? known_integer(context, index) : std::nullopt) {
    return static_subscript(context, object, nb::int_(*known));
  }
  if (holds_symbol(index)) {
    throw context
        .error(ErrorKind::Type, "a Python {} cannot be indexed with a runtime value",
               class_name(object))
        .help(is_instance(object, language().numpy_array)
                  ? "pass the array as an argument annotated lw.types.ndarray()"
                  : "unroll the loop with lw.static, or keep the data in an lw.Vector or a field");
  }
  return checked(PyObject_GetItem(object.ptr(), index.ptr()));
}

}  // namespace

bool is_storage(Context& context, nb::handle value) {
  return !is_instance(value, language().numpy_array) && context.array_type(value) != nullptr;
}

Array array_of(Context& context, const Value& value, Node written) {
  return context.array(value, [&] { return context.location.definition->text_of(written); });
}

ir::Value* runtime_extent(Context& context, const Array& array, int axis) {
  ir::Builder& builder = context.builder();
  return builder.cast(builder.extent(array.root, axis), context.options.default_ip);
}

Value pick_components(Context& context, const Value& object, std::span<const Pick> picks,
                      Node written) {
  const bool is_runtime =
      std::ranges::any_of(picks, [](const Pick& pick) { return pick.index != nullptr; });
  if (const auto* whole = context.get<Reference>(object)) {
    Reference part = *whole;
    if (is_runtime && part.site == kNoSite) part.site = context.access_site(written);
    if (narrow(part, picks)) return context.symbol(std::move(part));
  }
  ir::Value* aggregate = to_ir(context, object);
  if (!is_runtime) return context.symbol(extract(context, aggregate, picks));
  Reference spilled = declare(context, aggregate);
  spilled.site = context.access_site(written);
  narrow(spilled, picks);
  return context.symbol(load(context, spilled));
}

Value items_of_aggregate(Context& context, const Value& aggregate) {
  const ir::Type type = as_symbol(aggregate)->type;
  if (!type.is_aggregate()) {
    throw context.error(ErrorKind::Type, "cannot iterate over {} at compile time", describe(type));
  }
  Values items;
  for (int k = 0; k < type.shape().rows; ++k) {
    const Pick pick{Pick::Kind::One, {k}};
    items.push_back(pick_components(context, aggregate, {&pick, 1}, {}));
  }
  return to_list(items);
}

Value subscript_of(Context& context, const Value& object, const Value& index, Node written) {
  if (const Symbol* symbol = as_symbol(object); symbol != nullptr && symbol->type.is_numeric()) {
    return pick_components(context, object, to_picks(context, index, symbol->type), written);
  }
  if (is_static_matrix(object)) {
    const ir::Type type(ir::DType::I32, shape_of_type(object));
    const std::vector<Pick> picks = to_picks(context, index, type);
    if (holds_symbol(index)) return pick_components(context, object, picks, written);
    return static_subscript(context, object, to_tuple(flatten_index(context, index)));
  }
  if (is_struct_array(object)) {
    if (Value list = list_of(context, object, flatten_index(context, index))) return list;
    nb::dict members;
    for (const auto [name, array] : members_of(object)) {
      members[name] = subscript_of(context, nb::borrow(array), index, written);
    }
    return make_struct(members, struct_type_of(object));
  }
  if (is_storage(context, object)) return element_of(context, object, index, written);
  return static_subscript(context, object, index);
}

}  // namespace lanewise::frontend::kernel
