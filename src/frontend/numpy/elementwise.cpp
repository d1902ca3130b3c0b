#include "frontend/numpy/elementwise.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "frontend/numpy/audits.h"
#include "frontend/numpy/calls.h"
#include "frontend/numpy/fusion.h"
#include "frontend/numpy/indexing.h"
#include "frontend/numpy/order.h"
#include "frontend/numpy/scalars.h"

namespace lanewise::frontend::numpy {
namespace {

using ir::DType;
using ir::Opcode;

/// In place of a `type_code`: a Python int that fits every integer type.
constexpr int kSmallInt = -1;
/// Likewise, one that fits no signed type.
constexpr int kHugeInt = -2;

/// Mirrors a `lanewise._native.ufuncs.Loop`.
struct Loop {
  explicit Loop(nb::handle loop)
      : output(type_from_code(nb::cast<int>(loop[1]))),
        function(loop[2].is_none() ? Value() : Value(loop[2])),
        cost(nb::cast<int>(loop[3])),
        may_raise(is_true(loop[4])) {
    for (const nb::handle code : loop[0]) inputs.push_back(type_from_code(nb::cast<int>(code)));
  }

  std::vector<ir::Type> inputs;
  ir::Type output;
  Value function;
  int cost;
  bool may_raise;
};

int operand_code(State& state, const Value& operand) {
  if (PyLong_CheckExact(operand.ptr())) {
    if (operand >= nb::int_(0) && operand <= nb::int_(127)) return kSmallInt;
    if (operand > nb::int_(std::numeric_limits<std::int64_t>::max())) return kHugeInt;
  }
  return code_of(state, operand);
}

View make_pending(State& state, const ir::Type& element, Ints shape, Recipe recipe,
                  AxisOrder order = {}) {
  const std::shared_ptr<Storage> storage = state.new_storage(element, std::move(shape));
  storage->order = std::move(order);
  recipe.location = state.location;
  storage->recipe = std::make_unique<Recipe>(std::move(recipe));
  state.pending.push_back(storage);
  if (!state.settings.fuses || is_too_deep(*storage)) materialize(state, storage);
  if (storage->recipe && storage->recipe->may_raise) add_audit(state, storage);
  return View(storage);
}

Operand as_operand(State& state, const Value& value, const ir::Type& type) {
  if (is_number(value)) return {.scalar = scalar_as(state, value, type), .type = type};
  const View view = view_of(state, value);
  return {.array = view, .moves = Ints(view.rank(), 1), .type = type};
}

/// Whether an axis of length `extent` follows the index of one of length `wanted`: 1, 0 if it is
/// stretched, or a value that tells at run time.
Int follows(State& state, const Int& extent, const Int& wanted, nb::handle exception,
            const Message& message) {
  Integers& z = state.z;
  if (extent == 1) return 0;
  if (z.agree(extent, wanted)) return 1;
  if (z.is_fixed(extent) && z.agree(extent, 1)) return 0;
  // This code is slower, so it must not go on to serve the calls in which the two do agree.
  z.differ(extent, wanted);
  ir::Value* is_equal = z.compare(Opcode::Eq, extent, wanted);
  state.check(z.intern(Opcode::Or, {is_equal, z.compare(Opcode::Eq, extent, 1)}, DType::U1),
              exception, message);
  return z.of(is_equal);
}

void fit(State& state, Operand& operand, const Ints& shape, nb::handle exception,
         const Message& message) {
  const std::size_t skipped = shape.size() - operand.moves.size();
  for (std::size_t axis = 0; axis < operand.moves.size(); ++axis) {
    operand.moves[axis] =
        follows(state, operand.array.shape[axis], shape[skipped + axis], exception, message);
  }
}

Int common_extent(Integers& z, const Int& a, const Int& b) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  if (z.agree(a, b)) return b.is_constant() ? b : a;
  if (z.is_fixed(b) && z.agree(b, 1)) return a;
  if (z.is_fixed(a) && z.agree(a, 1)) return b;
  if (a.is_constant() || b.is_constant()) return a.is_constant() ? a : b;
  return z.max(z.select(z.compare(Opcode::Eq, a, 1), b, a), 0);
}

/// Fits the operands to the shape that they broadcast to, or to `given`, and returns it.
Ints fit_together(State& state, std::vector<Operand>& operands, const std::optional<Ints>& given,
                  nb::handle exception, const char* complaint) {
  Message message(complaint);
  Ints shape;
  for (const Operand& operand : operands) {
    if (operand.scalar != nullptr) continue;
    const Ints& own = operand.array.shape;
    message = std::move(message) << std::string(" ") << own;
    if (own.size() > shape.size()) shape.insert(shape.begin(), own.size() - shape.size(), 1);
    for (std::size_t axis = 0; axis < own.size() && !given; ++axis) {
      Int& extent = shape[shape.size() - own.size() + axis];
      extent = common_extent(state.z, extent, own[axis]);
    }
  }
  if (given) {
    if (given->size() < shape.size()) {
      throw state.fault(PyExc_ValueError, "non-broadcastable output operand: it has too few axes");
    }
    shape = *given;
    message = std::move(message) << std::string(" ") << shape;
  }
  for (Operand& operand : operands) fit(state, operand, shape, exception, message);
  return shape;
}

Ints fit_indices(State& state, const Values& indices, std::vector<Operand>& operands) {
  for (const Value& index : indices) operands.push_back(as_operand(state, index, DType::I64));
  return fit_together(state, operands, std::nullopt, PyExc_IndexError,
                      "indexing arrays could not be broadcast together with shapes");
}

/// If the arrays among the operands are all selections by one mask, replaces each with the array
/// that it selects from, and returns the mask.
std::optional<Value> lift_selections(State& state, Values& operands) {
  std::optional<Value> mask;
  for (const Value& operand : operands) {
    if (is_number(operand)) continue;
    const Selection* selection = state.selection_of(operand);
    if (selection == nullptr) return std::nullopt;
    if (!mask) mask = selection->mask;
    if (!has_same_elements(state, view_of(state, *mask), view_of(state, selection->mask)))
      return {};
  }
  for (Value& operand : operands) {
    if (const auto* selection = content_of<Selection>(operand)) operand = Value(selection->values);
  }
  return mask;
}

}  // namespace

Value apply_ufunc(State& state, nb::handle ufunc, Values operands, const UfuncCall& call) {
  Values codes;
  for (Value& operand : operands) {
    if (is_sequence(operand)) operand = make_dynamic(view_of(state, operand));
    codes.push_back(nb::int_(operand_code(state, operand)));
  }
  const Loop loop(language("find_loop")(ufunc, to_tuple(codes), call.dtype));
  if (!call.shape && !loop.may_raise) {
    if (const std::optional<Value> mask = lift_selections(state, operands)) {
      const Value values = apply_ufunc(state, ufunc, std::move(operands), call);
      return make_dynamic(Selection{*mask, values, state.here()});
    }
  }
  const auto has_no_axes = [&](const Value& operand) { return rank_of(state, operand) == 0; };
  if (!call.shape && std::ranges::all_of(operands, has_no_axes)) {
    ir::Values scalars;
    for (const ir::Type& type : loop.inputs) {
      scalars.push_back(scalar_as(state, operands[scalars.size()], type));
    }
    const bool stays_weak = call.is_operator && std::ranges::all_of(operands, is_weak);
    return make_dynamic(
        Number{apply_function(state, loop.function, scalars, loop.output), stays_weak});
  }
  Recipe recipe{.function = loop.function, .cost = loop.cost, .may_raise = loop.may_raise};
  for (const ir::Type& type : loop.inputs) {
    recipe.operands.push_back(as_operand(state, operands[recipe.operands.size()], type));
  }
  operands.clear();
  Ints shape = fit_together(state, recipe.operands, call.shape, PyExc_ValueError,
                            "operands could not be broadcast together with shapes");
  AxisOrder order = common_order(recipe.operands, static_cast<int>(shape.size()));
  return make_dynamic(
      make_pending(state, loop.output, std::move(shape), std::move(recipe), std::move(order)));
}

Operand broadcast(State& state, const Value& value, const Ints& shape, const ir::Type& type) {
  Operand operand = as_operand(state, value, type);
  if (operand.scalar != nullptr) return operand;
  View& view = operand.array;
  const Message message = Message("could not broadcast input array from shape ")
                          << view.shape << std::string(" into shape ") << shape;
  if (const int surplus = view.rank() - static_cast<int>(shape.size()); surplus > 0) {
    std::vector<int> axes;
    for (int axis = 0; axis < view.rank(); ++axis) {
      axes.push_back(std::max(axis - surplus, -1));
      if (axis >= surplus) continue;
      state.check(state.z.compare(Opcode::Eq, view.shape[axis], 1), PyExc_ValueError, message);
    }
    view = rearrange(view, {view.shape.begin() + surplus, view.shape.end()}, axes);
    operand.moves.resize(shape.size());
  }
  fit(state, operand, shape, PyExc_ValueError, message);
  return operand;
}

View copy_as(State& state, const Value& value, const Ints& shape, const ir::Type& type,
             AxisOrder order) {
  return make_pending(state, type, shape, {.operands = {broadcast(state, value, shape, type)}},
                      std::move(order));
}

bool overlaps_itself(const State& state, const View& view) {
  return state.settings.argument_overlaps_itself && view.rank() > 0 &&
         view.storage->origins.contains(0);
}

void assign_value(State& state, const View& target, Value value) {
  if (overlaps_itself(state, target)) {
    call_language(state, "assign_in_order", {make_dynamic(target), value});
    return;
  }
  Operand source = broadcast(state, value, target.shape, target.element());
  value.reset();
  assign(state, target, std::move(source));
}

Value convert_value(State& state, const Value& value, const ir::Type& type) {
  if (is_number(value)) return make_dynamic(Number{scalar_as(state, value, type)});
  if (const Selection* selection = state.selection_of(value)) {
    const Value values = convert_value(state, selection->values, type);
    return make_dynamic(Selection{selection->mask, values, state.here()});
  }
  const View view = view_of(state, value);
  return make_dynamic(copy_as(state, value, view.shape, type, order_of(view)));
}

View count_up(State& state, const Int& length) {
  return make_pending(state, DType::I64, {length}, {.kind = Recipe::Kind::Count});
}

View gather(State& state, const View& source, const Values& indices) {
  Recipe recipe{.kind = Recipe::Kind::Gather, .source = source, .cost = 6, .may_raise = true};
  Ints shape = fit_indices(state, indices, recipe.operands);
  return make_pending(state, source.element(), std::move(shape), std::move(recipe));
}

Ints shape_of_indices(State& state, const Values& indices) {
  std::vector<Operand> operands;
  return fit_indices(state, indices, operands);
}

bool has_same_elements(const State& state, const View& a, const View& b) {
  if (a == b) return true;
  const Recipe* first = state.recipe_of(a);
  const Recipe* second = state.recipe_of(b);
  if (first == nullptr || second == nullptr) return false;
  const auto is_same_operand = [&](const Operand& x, const Operand& y) {
    return x.scalar == y.scalar && x.type == y.type && x.moves == y.moves &&
           (x.scalar != nullptr || has_same_elements(state, x.array, y.array));
  };
  const bool is_same_function = first->function.is_valid() && second->function.is_valid()
                                    ? first->function.equal(second->function)
                                    : first->function.is(second->function);
  return a.shape == b.shape && a.subscripts == b.subscripts && a.part == b.part &&
         a.element() == b.element() && first->kind == second->kind && is_same_function &&
         first->source == second->source &&
         std::ranges::equal(first->operands, second->operands, is_same_operand);
}

}  // namespace lanewise::frontend::numpy
