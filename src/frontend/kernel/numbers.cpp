#include "frontend/kernel/numbers.h"

#include "frontend/kernel/language.h"
#include "frontend/kernel/references.h"
#include "frontend/record.h"
#include "ir/limits.h"

namespace lanewise::frontend::kernel {
namespace {

using ir::DType;

bool is_plain_scalar(nb::handle value) {
  return PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr());
}

/// NumPy scalars and arrays, and Python's matrices, as plain numbers and lists.
Value to_plain(nb::handle value) {
  if (is_plain_scalar(value) || is_sequence(value)) return nb::borrow(value);
  if (is_static_matrix(value)) return value.attr("to_list")();
  const bool is_numpy =
      is_instance(value, language().numpy_scalar) || is_instance(value, language().numpy_array);
  return is_numpy ? value.attr("tolist")() : nb::borrow(value);
}

/// The constant, if the Python integer is within the range of the integer type.
std::optional<ir::Scalar> fit(nb::handle integer, DType dtype) {
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow > 0 && dtype == DType::U64) {
    const std::uint64_t large = PyLong_AsUnsignedLongLong(integer.ptr());
    if (PyErr_Occurred() == nullptr) return ir::Scalar::from_uint(dtype, large);
    PyErr_Clear();
  }
  const ir::Scalar scalar = ir::Scalar::from_int(dtype, value);
  const bool fits = scalar.as_int() == value && (value >= 0 || ir::is_signed_integer(dtype));
  return overflow == 0 && fits ? std::optional(scalar) : std::nullopt;
}

ir::Value* default_constant(Context& context, nb::handle value) {
  const Options& options = context.options;
  if (PyBool_Check(value.ptr())) return context.builder().boolean(is_true(value));
  if (PyFloat_Check(value.ptr())) return literal(context, value, options.default_fp);
  if (const auto scalar = fit(value, options.default_ip))
    return context.builder().constant(*scalar);
  throw context
      .error(ErrorKind::Type, "the integer {} is out of range for {}, the default integer type",
             to_repr(value), ir::spelling(options.default_ip))
      .help("give it a type, as in lw.u32(...) or lw.i64(...), or use lw.init(default_ip=lw.i64)");
}

ir::Value* assemble(Context& context, nb::handle sequence, std::optional<DType> dtype) {
  context.check_stack();
  ir::Values parts;
  for (const Value& item : items_of(sequence)) {
    parts.push_back(dtype ? to_ir(context, item, *dtype) : to_ir(context, item));
    check_component_count(context, std::ssize(parts) * parts.back()->type.shape().size());
    if (parts.back()->type.shape() != parts.front()->type.shape()) {
      throw context.error(ErrorKind::Type,
                          "the rows of a matrix must have one length, but these are {} and {}",
                          describe(parts.front()->type), describe(parts.back()->type));
    }
  }
  ir::Builder& builder = context.builder();
  if (parts.empty()) {
    return builder.value(ir::Opcode::Make, {},
                         {dtype.value_or(context.options.default_ip), ir::Shape::vector(0)});
  }
  const ir::Type row = common_type(context, parts);
  if (row.shape().rank == 2) {
    throw context.error(ErrorKind::Type, "a matrix has two axes; these lists nest deeper");
  }
  ir::Values components;
  for (ir::Value* part : parts) {
    for (ir::Value* component : builder.components(part)) {
      components.push_back(builder.cast(component, row.dtype()));
    }
  }
  const int count = static_cast<int>(parts.size());
  return builder.make(
      row.is_scalar() ? ir::Shape::vector(count) : ir::Shape::matrix(count, row.shape().rows),
      std::move(components));
}

/// Whether a store from one type to the other is a likely mistake.
bool narrows(const ir::Value& value, DType to) {
  const DType from = value.dtype();
  const bool drops_fraction = ir::is_float(from) && ir::is_integer(to);
  const bool drops_bits =
      ir::is_float(from) == ir::is_float(to) && ir::bit_width(from) == 64 && ir::bit_width(to) < 64;
  if (!drops_fraction && !drops_bits) return false;
  const std::optional<ir::Scalar> constant = value.constant();
  return !constant || (ir::is_integer(to) && constant->cast(to).cast(from) != *constant);
}

}  // namespace

void check_component_count(const Context& context, std::int64_t count) {
  if (count >= 0 && count <= ir::kMaxComponents) return;
  throw context
      .error(ErrorKind::Type, "a vector or matrix has 0 to {} components", ir::kMaxComponents)
      .help("keep larger data in a field");
}

bool is_static_scalar(nb::handle value) {
  return is_plain_scalar(value) ||
         (is_instance(value, language().numpy_scalar) && is_plain_scalar(to_plain(value)));
}

bool is_static_matrix(nb::handle value) { return is_instance(value, language().matrix); }

bool is_number(nb::handle value) {
  if (const Symbol* symbol = as_symbol(value)) return symbol->type.is_numeric();
  return is_static_scalar(value) || is_static_matrix(value);
}

std::optional<std::int64_t> known_integer(Context& context, nb::handle value) {
  if (const auto* number = context.get<ir::Value*>(value)) {
    return ir::is_integer((*number)->dtype()) ? (*number)->constant_int() : std::nullopt;
  }
  if (!is_static_scalar(value)) return std::nullopt;
  const Value plain = to_plain(value);
  if (!PyLong_Check(plain.ptr())) return std::nullopt;
  if (const auto scalar = fit(plain, DType::I64)) return scalar->as_int();
  throw context.error(ErrorKind::Type, "the integer {} is out of range", to_repr(plain));
}

std::int64_t static_integer(Context& context, nb::handle value, const char* what) {
  if (const auto known = known_integer(context, value)) return *known;
  throw context.error(ErrorKind::Type, "{} must be a static integer, not {}{}", what,
                      is_symbol(value) ? "a runtime " : "", describe(value));
}

ir::Value* to_ir(Context& context, nb::handle value) {
  if (const auto* number = context.get<ir::Value*>(value)) return *number;
  if (const auto* reference = context.get<Reference>(value)) return load(context, *reference);
  const Value plain = to_plain(value);
  if (is_plain_scalar(plain)) return default_constant(context, plain);
  if (is_sequence(plain)) return assemble(context, plain, std::nullopt);
  CompileError error = context.error(ErrorKind::Type, "expected a scalar, vector or matrix, not {}",
                                     describe(value));
  if (value.is_none()) throw std::move(error).help("a func without `return` gives None");
  if (is_struct(value)) throw std::move(error).help("use one of its members");
  const ir::ArrayType* array = context.array_type(first_leaf(nb::borrow(value)));
  if (array == nullptr) throw std::move(error);
  throw std::move(error).help(array->rank() == 0 ? "index a 0-D array with [None]"
                                                 : "index the array to get one element");
}

ir::Value* to_ir(Context& context, nb::handle value, DType dtype) {
  const Value plain = is_symbol(value) ? nb::borrow(value) : to_plain(value);
  if (is_sequence(plain)) return assemble(context, plain, dtype);
  ir::Value* number = to_ir(context, plain);
  ir::Builder& builder = context.builder();
  const std::optional<ir::Scalar> constant = number->constant();
  if (!constant || number->dtype() == dtype) return builder.cast(number, dtype);
  return builder.constant(constant->cast(dtype));
}

ir::Value* literal(Context& context, nb::handle value, DType dtype) {
  const Value plain = to_plain(value);
  ir::Builder& builder = context.builder();
  if (dtype == DType::U1) return builder.boolean(is_true(plain));
  if (ir::is_float(dtype)) {
    return builder.real(dtype, PyFloat_AS_DOUBLE(checked(PyNumber_Float(plain.ptr())).ptr()));
  }
  if (const auto scalar = fit(checked(PyNumber_Long(plain.ptr())), dtype)) {
    return builder.constant(*scalar);
  }
  throw context.error(ErrorKind::Type, "{} is out of range for {}", to_repr(plain),
                      ir::spelling(dtype));
}

ir::Value* to_condition(Context& context, nb::handle value) {
  ir::Value* number = to_ir(context, value);
  if (!number->type.is_scalar()) {
    throw context
        .error(ErrorKind::Type, "a condition must be a scalar, not {}", describe(number->type))
        .help("use .any() or .all(), or lw.select() to choose for each component");
  }
  return context.builder().cast(number, DType::U1);
}

DType promote(DType a, DType b) {
  if (a == b) return a;
  if (ir::is_float(a) != ir::is_float(b)) return ir::is_float(a) ? a : b;
  if (ir::bit_width(a) != ir::bit_width(b)) return ir::bit_width(a) > ir::bit_width(b) ? a : b;
  // Neither 16-bit float holds the other.
  return ir::is_float(a) ? DType::F32 : ir::unsigned_of(a);
}

ir::Type common_type(Context& context, ir::ValueSpan values) {
  ir::Type common = values.front()->type;
  for (const ir::Value* value : values) {
    const ir::Type& type = value->type;
    if (common.is_aggregate() && type.is_aggregate() && common.shape() != type.shape()) {
      throw context.error(ErrorKind::Type, "the shapes of {} and {} do not match", describe(common),
                          describe(type));
    }
    common = {promote(common.dtype(), type.dtype()), (type.is_scalar() ? common : type).shape()};
  }
  return common;
}

ir::Value* coerce(Context& context, ir::Value* value, const ir::Type& type) {
  if (value->type == type) return value;
  ir::Builder& builder = context.builder();
  const std::optional<ir::Scalar> constant = value->constant();
  ir::Value* cast = constant && value->dtype() != type.dtype()
                        ? builder.constant(constant->cast(type.dtype()))
                        : builder.cast(value, type.dtype());
  return cast->type.is_scalar() ? builder.fill(type.shape(), cast) : cast;
}

ir::Value* convert_for_store(Context& context, nb::handle value, const ir::Type& target) {
  const bool is_list = is_sequence(value);
  ir::Value* number = is_list ? to_ir(context, value, target.dtype()) : to_ir(context, value);
  if (!number->type.is_scalar() && number->type.shape() != target.shape()) {
    throw context
        .error(ErrorKind::Type, "cannot store {} in {}", describe(number->type), describe(target))
        .help("a variable keeps the type and shape of its first assignment");
  }
  if (narrows(*number, target.dtype())) {
    context.warn(fmt::format("storing {} in {} may lose precision; cast it, or widen the target",
                             ir::spelling(number->dtype()), ir::spelling(target.dtype())));
  }
  return coerce(context, number, target);
}

}  // namespace lanewise::frontend::kernel
