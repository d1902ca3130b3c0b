#include "frontend/kernel/matrices.h"

#include <array>
#include <utility>

#include "frontend/kernel/language.h"
#include "frontend/kernel/numbers.h"

namespace lanewise::frontend::kernel {
namespace {

ir::Shape checked_shape(State& state, const Values& extents) {
  std::array<std::int64_t, 2> sizes{1, 1};
  for (int axis = 0; const Value& extent : extents) {
    sizes[axis++] = static_integer(state, extent, "the size of a vector or matrix");
  }
  for (const std::int64_t size : sizes) check_component_count(state, size);
  check_component_count(state, sizes[0] * sizes[1]);
  return {static_cast<int>(extents.size()), static_cast<int>(sizes[0]), static_cast<int>(sizes[1])};
}

void gather_components(State& state, const Value& piece, ir::Values& components) {
  state.check_stack();
  if (is_sequence(piece)) {
    for (const Value& item : items_of(piece)) gather_components(state, item, components);
    return;
  }
  ir::Value* number = to_ir(state, piece);
  components = ir::concat(std::move(components), state.builder().components(number));
}

}  // namespace

Value matrix_shape(State& state, const Values& arguments) {
  const Symbol* symbol = as_symbol(arguments[0]);
  const bool is_known = symbol != nullptr && symbol->type.is_numeric();
  return from_shape((is_known ? symbol->type : to_ir(state, arguments[0])->type).shape());
}

Value filled_matrix(State& state, const Values& arguments) {
  const ir::Shape shape = checked_shape(state, items_of(arguments[0]));
  return state.symbol(state.builder().fill(shape, to_ir(state, arguments[1])));
}

Value matrix_from_items(State& state, const Values& arguments) {
  const Value& dtype = arguments[1];
  ir::Value* made =
      dtype.is_none() ? to_ir(state, arguments[0]) : to_ir(state, arguments[0], to_dtype(dtype));
  if (made->type.is_aggregate()) return state.symbol(made);
  throw state.error(ErrorKind::Type, "a vector or matrix is made from a list, not from {}",
                    describe(made->type));
}

Value construct_matrix(State& state, const Values& arguments) {
  const Value& matrix_type = arguments[0];
  const ir::Shape shape = checked_shape(state, items_of(matrix_type.attr("shape")));
  ir::Values components;
  gather_components(state, arguments[1], components);
  if (components.size() != 1 && std::ssize(components) != shape.size()) {
    throw state.error(ErrorKind::Syntax, "{} takes 1 or {} components, not {}",
                      to_repr(matrix_type), shape.size(), components.size());
  }
  const Value declared = matrix_type.attr("dtype");
  const ir::DType dtype =
      declared.is_none() ? common_type(state, components).dtype() : to_dtype(declared);
  for (ir::Value*& component : components) component = coerce(state, component, dtype);
  ir::Builder& builder = state.builder();
  return state.symbol(components.size() == 1 ? builder.fill(shape, components.front())
                                             : builder.make(shape, std::move(components)));
}

}  // namespace lanewise::frontend::kernel
