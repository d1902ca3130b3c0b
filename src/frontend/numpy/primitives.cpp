// The functions that the library is built on. `lanewise._native.primitives` documents them.
#include <unordered_map>
#include <utility>

#include "frontend/numpy/calls.h"
#include "frontend/numpy/elementwise.h"
#include "frontend/numpy/fusion.h"
#include "frontend/numpy/indexing.h"
#include "frontend/numpy/order.h"
#include "frontend/numpy/packing.h"
#include "frontend/numpy/reductions.h"
#include "frontend/numpy/scalars.h"

namespace lanewise::frontend::numpy {
namespace {

using ir::DType;
using ir::Opcode;
using Primitive = Value (*)(State&, Values&);

/// Lets go of the value, so that it no longer counts as a holder.
View take_view(State& state, Value& value) { return view_of(state, std::exchange(value, {})); }

Value elementwise(State& state, Values& in) {
  UfuncCall call{in[1]};
  if (!in[2].is_none()) call.shape = to_ints(state, in[2]);
  return apply_ufunc(state, in[0],
                     {std::make_move_iterator(in.begin() + 3), std::make_move_iterator(in.end())},
                     call);
}

Value op(State& state, Values& in) {
  ir::Values operands{scalar_of(state, in[1])};
  const Opcode code = opcode_of(in[0]);
  for (std::size_t k = 2; k < in.size(); ++k) {
    operands.push_back(code == Opcode::PowInt ? scalar_of(state, in[k])
                                              : scalar_as(state, in[k], operands[0]->type));
  }
  ir::Builder& b = state.builder();
  if (code == Opcode::Bitcast)
    return make_dynamic(Number{b.bitcast(operands[0], unsigned_of(operands[0]->dtype()))});
  return make_dynamic(Number{code == Opcode::Make ? b.make(ir::Shape::vector(2), operands)
                                                  : b.apply(code, operands)});
}

Value select(State& state, Values& in) {
  const ir::Type type = type_from_code(code_of(state, is_weak(in[1]) ? in[2] : in[1]));
  ir::Value* condition = truth_of(state, in[0]);
  ir::Value* first = scalar_as(state, in[1], type);
  ir::Value* second = scalar_as(state, in[2], type);
  ir::Builder& b = state.builder();
  return make_dynamic(Number{b.select(b.fill(type.shape(), condition), first, second),
                             is_weak(in[1]) && is_weak(in[2])});
}

Value part(State& state, Values& in) {
  const int which = nb::cast<int>(in[1]);
  if (is_number(in[0])) {
    ir::Value* whole = scalar_of(state, in[0]);
    return make_dynamic(Number{state.builder().extract(whole, which), is_weak(in[0])});
  }
  View view = view_of(state, in[0]);
  view.part = which;
  return make_dynamic(view);
}

Value constant(State& state, Values& in) {
  if (is_sequence(in[0])) {
    Values items = items_of(in[0]);
    for (Value& item : items) {
      Values one{item};
      item = constant(state, one);
    }
    return to_tuple(items);
  }
  const auto* number = content_of<Number>(in[0]);
  if (number == nullptr) return in[0];
  const DType dtype = number->value->dtype();
  const auto known =
      is_integer(dtype) ? state.z.pin(state.z.of(number->value), true) : std::nullopt;
  if (!known) {
    throw state.error(
        ErrorKind::Type,
        "this decides a type or a rank, so it must be a constant integer or an argument");
  }
  return dtype == DType::U1 ? Value(nb::bool_(*known != 0)) : nb::int_(*known);
}

Value pinned(State& state, const Value& condition, bool is_essential) {
  ir::Value* truth = truth_of(state, condition);
  const auto verdict = state.z.pin(state.z.of(truth), is_essential);
  return verdict ? nb::bool_(*verdict != 0) : make_dynamic(Number{truth, true});
}

Value either(State& state, Values& in) {
  Value result = make_dynamic(Number{scalar_of(state, in[3]), is_weak(in[3])});
  as_dynamic(result)->choice = to_tuple({in[0], in[1], in[2]});
  return result;
}

/// The argument at `position`, which may be left out.
AxisOrder given_order(const Values& in, std::size_t position) {
  AxisOrder order;
  if (position >= in.size()) return order;
  for (const nb::handle axis : in[position]) order.push_back(nb::cast<int>(axis));
  return order;
}

Value order_of_all(State& state, Values& in) {
  std::vector<Operand> operands;
  for (const Value& array : in) operands.push_back(whole_of(view_of(state, array)));
  Values axes;
  for (const int axis : common_order(operands, operands[0].array.rank()))
    axes.push_back(nb::int_(axis));
  return to_tuple(axes);
}

Value write_words(State& state, Values& in) {
  ir::Values words;
  for (std::size_t k = 1; k < in.size(); ++k) words.push_back(scalar_as(state, in[k], DType::U64));
  state.builder().print(to_text(in[0]), words);
  return nb::none();
}

Value rearranged(State& state, Values& in) {
  std::vector<int> axes;
  for (const nb::handle axis : in[2]) axes.push_back(axis.is_none() ? -1 : nb::cast<int>(axis));
  View view = rearrange(view_of(state, in[0]), to_ints(state, in[1]), axes);
  view.is_read_only = view.is_read_only || is_true(in[3]);
  return make_dynamic(view);
}

Value rebind(State& state, Values& in) {
  const View view = view_of(state, in[1]);
  Dynamic* target = as_dynamic(in[0]);
  const View old = view_of(state, in[0]);
  if (target == nullptr || target->input >= 0 || old.storage->is_joined ||
      old.storage->home != state.here()) {
    throw state.unsupported("assigning the shape of an array that was made in other code")
        .help("use reshape");
  }
  target->replace(view);
  return nb::none();
}

Value assign_all(State& state, Values& in) {
  const View target = view_of(state, in[0]);
  assign_value(state, target, std::exchange(in[1], {}));
  return nb::none();
}

Value add_at(State& state, Values& in) {
  const View target = view_of(state, in[0]);
  Ints indices = to_ints(state, in[1]);
  for (int axis = 0; Int& index : indices) {
    index = checked_index(state, index, target.shape[axis], axis);
    ++axis;
  }
  ir::Value* value = scalar_as(state, in[2], target.element());
  prepare_write(state, target);
  add_atomically(state, target, indices, value);
  return nb::none();
}

Value selection_parts(State& state, Values& in) {
  const Selection* selection = state.selection_of(in[0]);
  return selection == nullptr ? nb::none() : to_tuple({selection->mask, selection->values});
}

Value type_of(State& state, Values& in) {
  if (const auto* instance = content_of<Instance>(in[0]))
    return nb::borrow(state.object_of(instance->input).type());
  if (as_dynamic(in[0]) == nullptr) return nb::borrow(in[0].type());
  return language("class_of")(code_of(state, in[0]), is_array(in[0]));
}

Value is_in_memory(State& state, Values& in) {
  return nb::bool_(content_of<Selection>(in[0]) == nullptr &&
                   !view_of(state, in[0]).storage->recipe);
}

/// If an array that nothing has computed is a number times an array, gives those two.
Value factors(State& state, Values& in) {
  const auto* view = content_of<View>(in[0]);
  if (view == nullptr || state.recipe_of(*view) == nullptr || view->part >= 0) return nb::none();
  const Recipe& recipe = *view->storage->recipe;
  if (!recipe.function.is_valid() || !recipe.function.equal(nb::str("mul")) || !view->is_whole())
    return nb::none();
  const int scalar = recipe.operands[0].scalar != nullptr ? 0 : 1;
  const Operand& array = recipe.operands[1 - scalar];
  if (recipe.operands[scalar].scalar == nullptr || array.array.shape != view->shape ||
      array.array.element() != view->element()) {
    return nb::none();
  }
  return to_tuple(
      {make_dynamic(Number{recipe.operands[scalar].scalar}), make_dynamic(array.array)});
}

Value uncopied(State& state, Values& in) {
  const auto* view = content_of<View>(in[0]);
  if (view == nullptr || state.recipe_of(*view) == nullptr || !view->is_whole()) return in[0];
  const Recipe& recipe = *view->storage->recipe;
  if (recipe.kind != Recipe::Kind::Map || recipe.function.is_valid()) return in[0];
  const Operand& source = recipe.operands[0];
  const bool is_plain = source.scalar == nullptr && source.array.shape == view->shape &&
                        source.array.element() == view->element();
  return is_plain ? make_dynamic(source.array) : in[0];
}

Value may_overlap(State& state, Values& in) {
  return nb::bool_(
      intersect(view_of(state, in[0]).storage->origins, view_of(state, in[1]).storage->origins));
}

const std::unordered_map<std::string, Primitive> kPrimitives{
    {"elementwise", elementwise},
    {"op", op},
    {"select", select},
    {"part", part},
    {"constant", constant},
    {"known", [](State& s, Values& in) { return pinned(s, in[0], /*is_essential=*/false); }},
    {"settled", [](State& s, Values& in) { return pinned(s, in[0], /*is_essential=*/true); }},
    {"either", either},
    {"overlaps_itself",
     [](State& s, Values& in) -> Value {
       return nb::bool_(overlaps_itself(s, view_of(s, in[0])));
     }},
    {"order_of", order_of_all},
    {"write_words", write_words},
    {"shape_of_indices",
     [](State& s, Values& in) { return from_ints(s, shape_of_indices(s, items_of(in[0]))); }},
    {"rearranged", rearranged},
    {"rebind", rebind},
    {"assign", assign_all},
    {"add_at", add_at},
    {"selection_parts", selection_parts},
    {"type_of", type_of},
    {"is_in_memory", is_in_memory},
    {"factors", factors},
    {"may_overlap", may_overlap},
    {"uncopied", uncopied},
    {"convert", [](State& s, Values& in) { return convert_value(s, in[0], type_of_dtype(in[1])); }},
    {"weak", [](State& s, Values& in) { return make_dynamic(Number{scalar_of(s, in[0]), true}); }},
    {"index", [](State& s, Values& in) { return from_int(s, to_int(s, in[0])); }},
    {"is_static", [](State&, Values& in) -> Value { return nb::bool_(!holds_dynamic(in[0])); }},
    {"agree",
     [](State& s, Values& in) -> Value {
       return nb::bool_(s.z.agree(to_int(s, in[0]), to_int(s, in[1])));
     }},
    {"greater_of",
     [](State& s, Values& in) { return from_int(s, s.z.max(to_int(s, in[0]), to_int(s, in[1]))); }},
    {"allocate",
     [](State& s, Values& in) {
       return make_dynamic(
           allocate_in_order(s, type_of_dtype(in[1]), to_ints(s, in[0]), given_order(in, 2)));
     }},
    {"copy_as",
     [](State& s, Values& in) {
       return make_dynamic(
           copy_as(s, in[0], to_ints(s, in[1]), type_of_dtype(in[2]), given_order(in, 3)));
     }},
    {"packed",
     [](State& s, Values& in) {
       return make_dynamic(pack(s, view_of(s, in[0]), view_of(s, in[1])));
     }},
    {"remark",
     [](State& s, Values& in) -> Value {
       s.remark(to_text(in[0]));
       return nb::none();
     }},
    {"count_up", [](State& s, Values& in) { return make_dynamic(count_up(s, to_int(s, in[0]))); }},
    {"gather",
     [](State& s, Values& in) {
       return make_dynamic(gather(s, view_of(s, in[0]), items_of(in[1])));
     }},
    {"strides",
     [](State& s, Values& in) { return from_ints(s, strides_of(s, view_of(s, in[0]))); }},
    {"restride",
     [](State& s, Values& in) {
       return make_dynamic(restride(s, view_of(s, in[0]), to_ints(s, in[1]), to_ints(s, in[2])));
     }},
    {"selection",
     [](State& s, Values& in) { return make_dynamic(Selection{in[0], in[1], s.here()}); }},
    {"same_elements",
     [](State& s, Values& in) -> Value {
       return nb::bool_(has_same_elements(s, view_of(s, in[0]), view_of(s, in[1])));
     }},
    {"reduce",
     [](State& s, Values& in) {
       return reduce(s, opcode_of(in[0]), take_view(s, in[1]), nb::cast<int>(in[2]));
     }},
    {"multiply_matrices",
     [](State& s, Values& in) {
       multiply_matrices(s, view_of(s, in[0]), view_of(s, in[1]), view_of(s, in[2]));
       return nb::none();
     }},
    {"factorize",
     [](State& s, Values& in) {
       return make_dynamic(
           Number{factorize(s, opcode_of(in[0]), view_of(s, in[1]), view_of(s, in[2]))});
     }},
};

}  // namespace

Value call_primitive(State& state, const std::string& name, Values& arguments) {
  return kPrimitives.at(name)(state, arguments);
}

}  // namespace lanewise::frontend::numpy
