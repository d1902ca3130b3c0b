#include "frontend/kernel/intrinsics.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "frontend/kernel/builtins.h"
#include "frontend/kernel/language.h"
#include "frontend/kernel/matrices.h"
#include "frontend/kernel/numbers.h"
#include "frontend/kernel/operators.h"
#include "frontend/kernel/references.h"
#include "frontend/kernel/structs.h"
#include "frontend/kernel/threads.h"
#include "support/assert.h"

namespace lanewise::frontend::kernel {
namespace {

using ir::DType;
using ir::Opcode;

ir::Values all_to_ir(State& state, const Values& values) {
  ir::Values numbers;
  for (const Value& value : values) numbers.push_back(to_ir(state, value));
  return numbers;
}

// ---- Mathematics

template <Opcode kCode>
Value real_function(State& state, const Values& arguments) {
  return state.symbol(apply_real(state, kCode, all_to_ir(state, arguments)));
}

template <Opcode kCode>
Value bit_count(State& state, const Values& arguments) {
  const ir::Values operands = all_to_ir(state, arguments);
  require_integers(state, kCode == Opcode::Clz ? "clz" : "popcnt", operands);
  return state.symbol(apply_promoted(state, kCode, operands));
}

template <Opcode kCode>
Value rounding(State& state, const Values& arguments) {
  const Value& dtype = arguments[1];
  ir::Value* x = to_ir(state, arguments[0]);
  if (ir::is_float(x->dtype())) x = state.builder().apply(kCode, {x});
  return state.symbol(dtype.is_none() ? x : state.builder().cast(x, to_dtype(dtype)));
}

template <Opcode kCode>
Value extreme(State& state, const Values& arguments) {
  Values values = items_of(arguments[0]);
  if (values.size() == 1 && is_sequence(values[0])) values = items_of(values[0]);
  return state.symbol(apply_fold(state, kCode, all_to_ir(state, values)));
}

template <Opcode kCode>
Value raw_division(State& state, const Values& arguments) {
  const ir::Values operands = all_to_ir(state, arguments);
  return state.symbol(apply_division(state, kCode, operands[0], operands[1]));
}

Value absolute(State& state, const Values& arguments) {
  return state.symbol(apply_promoted(state, Opcode::Abs, all_to_ir(state, arguments)));
}

Value logical_shift(State& state, const Values& arguments) {
  const ir::Values operands = all_to_ir(state, arguments);
  require_integers(state, "bit_shr", operands);
  const DType dtype = operands[0]->dtype();
  ir::Value* bits = state.builder().cast(operands[0], ir::unsigned_of(dtype));
  return state.symbol(
      state.builder().cast(apply_shift(state, Opcode::Shr, bits, operands[1]), dtype));
}

Value select(State& state, const Values& arguments) {
  const ir::Values operands = all_to_ir(state, arguments);
  return state.symbol(apply_select(state, operands[0], operands[1], operands[2]));
}

Value fold(State& state, const Values& arguments) {
  const Value& values = arguments[1];
  const Opcode combiner = ir::parse_opcode(to_text(arguments[0])).value_or(Opcode::Add);
  const ir::Values terms = is_sequence(values) ? all_to_ir(state, items_of(values))
                                               : state.builder().components(to_ir(state, values));
  return state.symbol(apply_fold(state, combiner, terms));
}

// ---- Derivatives

Value with_derivative(State& state, const Values& arguments) {
  ir::Value* value = to_ir(state, arguments[0]);
  ir::Value* model = convert_for_store(state, arguments[1], value->type);
  return state.symbol(state.builder().apply(Opcode::WithDerivative, {value, model}));
}

Value is_compiled(State& /*state*/, const Values& /*arguments*/) { return nb::bool_(true); }

Value stop_gradient(State& state, const Values& arguments) {
  if (state.array_type(arguments[0]) == nullptr) {
    throw state.error(ErrorKind::Type, "stop_grad() takes an array, not {}",
                      describe(arguments[0]));
  }
  const Array array = state.array(arguments[0], [] { return "the array of stop_grad()"; });
  state.builder().value(Opcode::StopGradient, {array.root}, DType::U64);
  return nb::none();
}

// ---- Types

Value cast(State& state, const Values& arguments) {
  return state.symbol(to_ir(state, arguments[0], to_dtype(arguments[1])));
}

Value bit_cast(State& state, const Values& arguments) {
  ir::Value* x = to_ir(state, arguments[0]);
  const DType dtype = to_dtype(arguments[1]);
  if (ir::bit_width(dtype) != ir::bit_width(x->dtype())) {
    throw state.error(ErrorKind::Type, "bit_cast needs equal widths, but {} and {} differ",
                      ir::spelling(x->dtype()), ir::spelling(dtype));
  }
  return state.symbol(state.builder().bitcast(x, dtype));
}

Value dtype_of(State& state, const Values& arguments) {
  return from_dtype(to_ir(state, arguments[0])->dtype());
}

/// `lw.f64(x)`
Value typed_literal(State& state, const Values& arguments) {
  const Value& x = arguments[1];
  const DType dtype = to_dtype(arguments[0]);
  ir::Value* result = is_static_scalar(x) ? literal(state, x, dtype) : to_ir(state, x, dtype);
  if (result->type.is_scalar()) return state.symbol(result);
  throw state
      .error(ErrorKind::Syntax, "{}() takes a scalar, not {}", ir::spelling(dtype), describe(x))
      .help("use .cast() for a vector or matrix");
}

template <int kValue>
Value constant_like(State& state, const Values& arguments) {
  const ir::Type type = to_ir(state, arguments[0])->type;
  return state.symbol(state.builder().integer(type, kValue));
}

// ---- Effects

Value fill(State& state, const Values& arguments) {
  const Reference& target = writable(state, arguments[0]);
  store(state, target, convert_for_store(state, arguments[1], target.type()));
  return nb::none();
}

template <Opcode kCombiner>
Value atomic(State& state, const Values& arguments) {
  const Reference& target = writable(state, arguments[0]);
  if (kCombiner == Opcode::And || kCombiner == Opcode::Or || kCombiner == Opcode::Xor) {
    const std::string name = fmt::format("atomic_{}", ir::spelling(kCombiner));
    require_integers(state, name.c_str(), {target.root, to_ir(state, arguments[1])});
  }
  ir::Value* operand = convert_for_store(state, arguments[1], target.type());
  return state.symbol(update(state, kCombiner, target, operand));
}

template <Opcode kCode>
Value synchronizing(State& state, const Values& arguments) {
  if (kCode == Opcode::Observe && state.get<Reference>(arguments[0]) == nullptr) {
    throw state.error(ErrorKind::Type, "volatile_load() takes an array's element, such as x[i]");
  }
  const Reference& target = writable(state, arguments[0]);
  if (kCode == Opcode::Cas) require_integers(state, "atomic_cas", {target.root});
  ir::Values values;
  for (const Value& value : std::span(arguments).subspan(1)) {
    values.push_back(convert_for_store(state, value, target.type()));
  }
  return state.symbol(synchronize(state, kCode, target, values));
}

Value random_bits(State& state, const Values& /*arguments*/) {
  return state.symbol(state.builder().random());
}

Value loop_config(State& state, const Values& arguments) {
  const Value& serialize = arguments[1];
  const Value& parallelize = arguments[2];
  if (state.options.is_gpu && !arguments[0].is_none()) {
    state.pending_loop.block_size = block_size_of(state, arguments[0]);
  }
  if (is_true(serialize)) state.pending_loop.serial = true;
  if (parallelize.is_none()) return nb::none();
  const std::int64_t threads = static_integer(state, parallelize, "parallelize");
  if (threads < 1 || threads > std::numeric_limits<int>::max()) {
    throw state.error(ErrorKind::Type, "parallelize is a number of threads, not {}", threads);
  }
  state.pending_loop.threads = static_cast<int>(threads);
  if (threads == 1) state.pending_loop.serial = true;
  return nb::none();
}

/// The walker has evaluated the arguments by Python's rules.
Value static_(State& state, const Values& arguments) {
  Values values = items_of(arguments[1]);
  values.insert(values.begin(), arguments[0]);
  for (const Value& value : values) {
    const Symbol* symbol = as_symbol(value);
    if (symbol == nullptr || !symbol->type.is_scalar()) continue;
    throw state
        .error(ErrorKind::Type, "lw.static() needs a value known at compile time, not a runtime {}",
               describe(value))
        .help("variables and plain arguments are runtime values; use a global or lw.template()");
  }
  return values.size() == 1 ? values.front() : to_tuple(values);
}

using enum Intrinsic::Kind;

const std::unordered_map<std::string_view, Intrinsic> kIntrinsics{
    {"abs", {Folds, absolute}},
    {"acos", {Folds, real_function<Opcode::Acos>}},
    {"asin", {Folds, real_function<Opcode::Asin>}},
    {"atan2", {Folds, real_function<Opcode::Atan2>}},
    {"atomic_add", {Refers, atomic<Opcode::Add>}},
    {"atomic_and", {Refers, atomic<Opcode::And>}},
    {"atomic_cas", {Refers, synchronizing<Opcode::Cas>}},
    {"atomic_exchange", {Refers, synchronizing<Opcode::Exchange>}},
    {"atomic_max", {Refers, atomic<Opcode::Max>}},
    {"atomic_min", {Refers, atomic<Opcode::Min>}},
    {"atomic_mul", {Refers, atomic<Opcode::Mul>}},
    {"atomic_or", {Refers, atomic<Opcode::Or>}},
    {"atomic_sub", {Refers, atomic<Opcode::Sub>}},
    {"atomic_xor", {Refers, atomic<Opcode::Xor>}},
    {"barrier", {Builds, barrier}},
    {"bit_cast", {Builds, bit_cast}},
    {"bit_shr", {Builds, logical_shift}},
    {"block_array", {Builds, block_array}},
    {"cast", {Builds, cast}},
    {"cast_struct", {Builds, cast_struct}},
    {"ceil", {Folds, rounding<Opcode::Ceil>}},
    {"clz", {Builds, bit_count<Opcode::Clz>}},
    {"construct", {Builds, construct_matrix}},
    {"construct_struct", {Builds, construct_struct}},
    {"convert", {Folds, cast}},
    {"cos", {Folds, real_function<Opcode::Cos>}},
    {"dtype_of", {Builds, dtype_of}},
    {"exp", {Folds, real_function<Opcode::Exp>}},
    {"fill", {Refers, fill}},
    {"filled", {Builds, filled_matrix}},
    {"floor", {Folds, rounding<Opcode::Floor>}},
    {"fold", {Folds, fold}},
    {"get_shape", {Folds, matrix_shape}},
    {"getattr", {Refers, builtin_getattr}},
    {"isinstance", {Builds, builtin_isinstance}},
    {"is_compiled", {Builds, is_compiled}},
    {"len", {Builds, builtin_len}},
    {"literal", {Builds, typed_literal}},
    {"log", {Folds, real_function<Opcode::Log>}},
    {"loop_config", {Builds, loop_config}},
    {"matrix", {Builds, matrix_from_items}},
    {"max", {Folds, extreme<Opcode::Max>}},
    {"min", {Folds, extreme<Opcode::Min>}},
    {"one", {Folds, constant_like<1>}},
    {"popcnt", {Builds, bit_count<Opcode::Popcount>}},
    {"print", {Builds, builtin_print}},
    {"random_bits", {Builds, random_bits}},
    {"raw_div", {Folds, raw_division<Opcode::TruncDiv>}},
    {"raw_mod", {Folds, raw_division<Opcode::Rem>}},
    {"round", {Folds, rounding<Opcode::Round>}},
    {"rsqrt", {Folds, real_function<Opcode::Rsqrt>}},
    {"select", {Folds, select}},
    {"shape_of", {Folds, matrix_shape}},
    {"shuffle", {Builds, shuffle}},
    {"sin", {Folds, real_function<Opcode::Sin>}},
    {"sqrt", {Folds, real_function<Opcode::Sqrt>}},
    {"static", {Refers, static_}},
    {"stop_gradient", {Builds, stop_gradient}},
    {"tan", {Folds, real_function<Opcode::Tan>}},
    {"tanh", {Folds, real_function<Opcode::Tanh>}},
    {"thread_property", {Builds, thread_property}},
    {"untyped_struct", {Builds, untyped_struct}},
    {"volatile_load", {Refers, synchronizing<Opcode::Observe>}},
    {"with_derivative", {Builds, with_derivative}},
    {"zero", {Folds, constant_like<0>}},
};

}  // namespace

const Intrinsic& intrinsic_named(std::string_view name) {
  const auto found = kIntrinsics.find(name);
  LW_ASSERT(found != kIntrinsics.end(), fmt::format("no intrinsic is named {}", name));
  return found->second;
}

}  // namespace lanewise::frontend::kernel
