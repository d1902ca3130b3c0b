#include "frontend/numpy/scalars.h"

#include <bit>
#include <cmath>
#include <limits>

#include "frontend/numpy/calls.h"
#include "frontend/numpy/dialect.h"
#include "frontend/numpy/fusion.h"
#include "frontend/numpy/indexing.h"
#include "support/assert.h"

namespace lanewise::frontend::numpy {
namespace {

using ir::DType;
using ir::Opcode;

ir::Value* constant_as(State& state, const Value& value, const ir::Type& type) {
  ir::Builder& b = state.builder();
  if (type == DType::I64 && PyLong_CheckExact(value.ptr())) {
    int overflow = 0;
    const std::int64_t small = PyLong_AsLongAndOverflow(value.ptr(), &overflow);
    if (overflow == 0) return b.integer(type, small);
  }
  ir::Values parts;
  for (const nb::handle bits : language("bits_of")(value, type_code(type))) {
    parts.push_back(b.constant(ir::Scalar{type.dtype(), nb::cast<Word>(bits)}));
  }
  return b.make(type.shape(), parts);
}

int magnitude_bits(DType dtype) { return bit_width(dtype) - (is_signed_integer(dtype) ? 1 : 0); }

std::string name_of(DType dtype) { return to_text(language("dtype_of")(type_code(dtype))); }

void check_integer_fits(State& state, ir::Value* value, DType dtype) {
  const int bits = magnitude_bits(dtype);
  Integers& z = state.z;
  ir::Builder& b = state.builder();
  if (value->dtype() == DType::U64) {
    ir::Value* most =
        b.integer(DType::U64, std::numeric_limits<std::int64_t>::max() >> (63 - bits));
    return state.check(b.apply(Opcode::Le, {value, most}), PyExc_OverflowError,
                       "Python integer %u out of bounds for " + name_of(dtype), {value});
  }
  const Int number = z.of(value);
  const std::int64_t least = is_signed_integer(dtype) ? -(std::int64_t{1} << bits) : 0;
  const std::int64_t most = (std::int64_t{1} << std::min(bits, 62)) - 1;
  const auto require = [&](const Int& low, const Int& high) {
    if (z.holds(high - low)) return;
    state.check(z.compare(Opcode::Le, low, high), PyExc_OverflowError,
                Message("Python integer ") << number << " out of bounds for " + name_of(dtype));
  };
  require(least, number);
  if (dtype != DType::U64) require(number, most);
}

/// A NaN and an overflow raise different classes, but two checks would cost a loop its lanes.
void check_float_fits(State& state, ir::Value* value, DType dtype) {
  ir::Builder& b = state.builder();
  const auto number = [&](double x) {
    return b.constant(ir::Scalar{DType::F64, std::bit_cast<Word>(x)});
  };
  const double end = std::ldexp(1.0, magnitude_bits(dtype));
  const double least = is_signed_integer(dtype) ? -end : 0;
  const double below = std::min(least - 1, std::nextafter(least, -2 * end));
  value = b.cast(value, DType::F64);
  ir::Value* fits = b.apply(Opcode::And, {b.apply(Opcode::Gt, {value, number(below)}),
                                          b.apply(Opcode::Lt, {value, number(end)})});
  if (state.z.pin(state.z.of(fits), /*is_essential=*/false) == 1) return;
  state.check(fits, language("conversion_error"), "cannot convert float %g to " + name_of(dtype),
              {value});
}

/// Checks as Python's `int` would, and then NumPy.
void check_fits(State& state, ir::Value* value, DType dtype) {
  if (!is_integer(dtype) || dtype == DType::U1 || is_complex(value->type)) return;
  const DType own = value->dtype();
  if (is_float(own)) return check_float_fits(state, value, dtype);
  const bool loses_sign = is_signed_integer(own) && !is_signed_integer(dtype);
  if (loses_sign || magnitude_bits(own) > magnitude_bits(dtype))
    check_integer_fits(state, value, dtype);
}

}  // namespace

int code_of(State& state, nb::handle value) {
  if (const auto* number = content_of<Number>(value)) {
    return type_code(number->value->type, number->is_weak);
  }
  if (const auto* view = content_of<View>(value)) return type_code(view->element());
  if (const auto* selection = content_of<Selection>(value))
    return code_of(state, selection->values);
  if (PyLong_CheckExact(value.ptr())) return type_code(DType::I64, true);
  if (PyFloat_CheckExact(value.ptr())) return type_code(DType::F64, true);
  if (is_number(value) || is_array(value))
    return nb::cast<int>(language("code_of_constant")(value));
  const std::string name = as_dynamic(value) != nullptr ? "an object" : describe(value);
  throw state.fault(PyExc_TypeError, "expected a number or an array, got " + name);
}

ir::Type type_of_dtype(nb::handle dtype) {
  return type_from_code(nb::cast<int>(language("code_of_dtype")(dtype)));
}

ir::Value* scalar_of(State& state, const Value& value) {
  if (const auto* number = content_of<Number>(value)) return number->value;
  if (!is_array(value)) return constant_as(state, value, type_from_code(code_of(state, value)));
  const View view = view_of(state, value);
  if (view.rank() != 0) {
    throw state.fault(PyExc_TypeError, "only 0-dimensional arrays can be converted to scalars");
  }
  return load(state, view, {});
}

ir::Value* scalar_as(State& state, const Value& value, const ir::Type& type) {
  if (as_dynamic(value) == nullptr && is_weak(value)) return constant_as(state, value, type);
  ir::Value* own = scalar_of(state, value);
  if (!is_weak(value)) return convert(state, own, type);
  if (is_complex(own->type) && !is_complex(type) && type != DType::U1) {
    throw state.fault(PyExc_TypeError, "expected a real number, not 'complex'");
  }
  check_fits(state, own, type.dtype());
  return convert(state, own, type);
}

void check_storable(State& state, const Value& value, const ir::Type& type) {
  if (!is_number(value) || is_weak(value) || !is_signed_integer(type.dtype())) return;
  check_fits(state, scalar_of(state, value), type.dtype());
}

ir::Value* convert(State& state, ir::Value* value, const ir::Type& type) {
  if (value->type == type) return value;
  ir::Builder& b = state.builder();
  if (is_complex(value->type) && !is_complex(type)) {
    ir::Value* real = b.cast(b.extract(value, 0), type.dtype());
    if (type.dtype() != DType::U1) return real;
    return b.apply(Opcode::Or, {real, b.cast(b.extract(value, 1), DType::U1)});
  }
  // Processors give what wrapping gives for a float that is a little out of a small type's range.
  const bool wraps = is_float(value->dtype()) && is_integer(type.dtype()) &&
                     type.dtype() != DType::U1 && type.dtype() != DType::I32 &&
                     byte_size(type.dtype()) < 8;
  if (wraps) value = b.cast(value, type.dtype() == DType::U32 ? DType::I64 : DType::I32);
  const std::optional<ir::Scalar> constant = value->constant();
  value = constant ? b.constant(constant->cast(type.dtype())) : b.cast(value, type.dtype());
  return value->type == type ? value : b.make(type.shape(), {value, b.zero(type.dtype())});
}

ir::Value* truth_of(State& state, const Value& value) {
  if (content_of<Number>(value) != nullptr) return scalar_as(state, value, DType::U1);
  if (is_array(value)) return truth_of(state, call_language(state, "truth_of_array", {value}));
  return state.builder().boolean(as_dynamic(value) != nullptr || is_true(value));
}

bool is_integral(State& state, nb::handle value) {
  const auto* view = content_of<View>(value);
  if (!is_number(value) && (view == nullptr || view->rank() != 0)) return false;
  const DType dtype = type_from_code(code_of(state, value)).dtype();
  return is_integer(dtype) && dtype != DType::U1;
}

Int to_int(State& state, const Value& value) {
  const bool is_python_bool = is_weak(value) && code_of(state, value) == type_code(DType::U1, true);
  if (!is_python_bool && !is_integral(state, value)) {
    throw state.fault(PyExc_TypeError, fmt::format("{} cannot be interpreted as an integer",
                                                   describe_value(state, value)));
  }
  ir::Value* number = scalar_of(state, value);
  if (number->dtype() == DType::U64) {  // One that would wrap is as far out of range as this.
    ir::Builder& b = state.builder();
    number = b.apply(Opcode::Min,
                     {number, b.integer(DType::U64, std::numeric_limits<std::int64_t>::max())});
  }
  return state.z.of(number);
}

Ints to_ints(State& state, nb::handle sequence) {
  Ints values;
  for (const Value& item : items_of(sequence)) values.push_back(to_int(state, item));
  return values;
}

Value from_int(State& state, const Int& value) {
  if (value.is_constant()) return nb::int_(value.offset);
  return make_dynamic(Number{state.z.emit(value), true});
}

Value from_ints(State& state, const Ints& values) {
  Values items;
  for (const Int& value : values) items.push_back(from_int(state, value));
  return to_tuple(items);
}

ir::Value* apply_function(State& state, const Value& function, ir::Values operands,
                          const ir::Type& result) {
  if (!function.is_valid()) return convert(state, operands.front(), result);
  for (ir::Value*& operand : operands) {
    if (is_half(operand->dtype())) operand = state.builder().cast(operand, DType::F32);
  }
  if (PyUnicode_Check(function.ptr())) {
    const Opcode code = opcode_of(function);
    ir::Builder& b = state.builder();
    const bool may_fuse = code == Opcode::Add || code == Opcode::Sub || code == Opcode::Mul;
    const Override fast(b.fast, b.fast || (may_fuse && state.settings.contracts));
    return convert(state, b.apply(code, std::move(operands)), result);
  }
  Values arguments;
  for (ir::Value* operand : operands) arguments.push_back(make_dynamic(Number{operand}));
  try {
    return scalar_as(state, call_value(state, function, {std::move(arguments)}), result);
  } catch (const Unreachable&) {  // The loop around it may have no iteration.
    return state.builder().zero(result);
  }
}

std::string describe_value(State& state, nb::handle value) {
  if (!is_number(value) && !is_array(value)) {
    const auto* instance = content_of<Instance>(value);
    return describe(instance != nullptr ? state.object_of(instance->input) : value);
  }
  std::string name = to_text(language("name_of")(code_of(state, value)));
  if (!is_array(value)) return name;
  return fmt::format("a {}-D array of {}", rank_of(state, nb::borrow(value)), name);
}

Opcode opcode_of(nb::handle spelling) {
  const std::optional<Opcode> code = ir::parse_opcode(to_text(spelling));
  if (!code) LW_UNREACHABLE("the library names an unknown op");
  return *code;
}

}  // namespace lanewise::frontend::numpy
