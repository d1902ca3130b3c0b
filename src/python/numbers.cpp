#include "python/numbers.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>
#include <optional>

#include "frontend/python.h"
#include "python/errors.h"
#include "python/numpy.h"

namespace lanewise::python {
namespace {

using frontend::is_sequence;
using ir::DType;

/// What `Matrix._view` and `unwrap` know, so that we can do their work with no Python frame.
struct MatrixClass {
  nb::handle type = frontend::import_from("lanewise._lang.matrix", "Matrix");
  std::array<nb::handle, 3> by_rank{nb::handle(), of_rank(1), of_rank(2)};
  nb::handle data_attribute = PyUnicode_InternFromString("_data");

  [[nodiscard]] nb::handle of_rank(int rank) const {
    return nb::object(type.attr("_classes")[nb::int_(rank)]).release();
  }
};

const MatrixClass& matrix_class() { return frontend::imported<MatrixClass>(); }

[[noreturn, gnu::cold]] void refuse_type(nb::handle object, DType dtype) {
  throw Error(errors().runtime_type,
              fmt::format("expected {} for {}, got {}", is_float(dtype) ? "a number" : "an integer",
                          spelling(dtype), class_name(object)));
}

[[noreturn, gnu::cold]] void refuse_range(nb::handle number, DType dtype) {
  throw Error(PyExc_OverflowError,
              fmt::format("{} is out of range for {}", brief_repr(number), spelling(dtype)));
}

Word float_bits(double value, DType dtype) {
  if (dtype == DType::F32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return ir::Scalar::from_float(dtype, value).bits;
}

Word read_int(nb::handle number, DType dtype) {
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongAndOverflow(number.ptr(), &overflow);
  if (dtype == DType::U1) return static_cast<Word>(value != 0);
  if (overflow == 0) [[likely]] {
    if (is_float(dtype)) return ir::Scalar::from_int(dtype, value).bits;
    const int spare = 64 - bit_width(dtype);
    const Word high = static_cast<Word>(value) << spare;
    const bool fits = is_signed_integer(dtype)
                          ? static_cast<std::int64_t>(high) >> spare == value
                          : value >= 0 && high >> spare == static_cast<Word>(value);
    if (fits) return high >> spare;
  } else if (is_float(dtype) || dtype == DType::U64) {
    const Word bits = is_float(dtype) ? float_bits(PyLong_AsDouble(number.ptr()), dtype)
                                      : PyLong_AsUnsignedLong(number.ptr());
    if (PyErr_Occurred() == nullptr) return bits;
    PyErr_Clear();
  }
  refuse_range(number, dtype);
}

Word read_float(nb::handle number, DType dtype, Conversion conversion) {
  if (is_integer(dtype) && conversion == Conversion::Argument) refuse_type(number, dtype);
  const double value = PyFloat_AsDouble(number.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  if (is_float(dtype) || dtype == DType::U1) return float_bits(value, dtype);
  if (!std::isfinite(value)) refuse_range(number, dtype);
  return read_int(checked(PyLong_FromDouble(value)), dtype);
}

/// NumPy's scalars, and arrays of no axes from any library.
[[gnu::noinline]] Word read_other_number(nb::handle object, DType dtype, Conversion conversion) {
  if (is_numpy_bool(object)) return read_int(nb::bool_(object), dtype);
  if (PyObject_CheckBuffer(object.ptr()) == 0 || is_numpy_array_type(Py_TYPE(object.ptr()))) {
    if (nb::hasattr(object, "ndim") && nb::hasattr(object, "item")) {
      if (nb::cast<int>(object.attr("ndim")) != 0) refuse_type(object, dtype);
      const nb::object item = object.attr("item")();
      if (!item.type().is(object.type())) return read_scalar(item, dtype, conversion);
    }
  }
  if (PyIndex_Check(object.ptr()) != 0) {
    return read_int(checked(PyNumber_Index(object.ptr())), dtype);
  }
  const PyNumberMethods* methods = Py_TYPE(object.ptr())->tp_as_number;
  const bool is_real = methods != nullptr && methods->nb_float != nullptr &&
                       !is_numpy_complex(object) && !PyUnicode_Check(object.ptr()) &&
                       !PyBytes_Check(object.ptr());
  if (!is_real) refuse_type(object, dtype);
  return read_float(object, dtype, conversion);
}

/// Reads a NumPy array without making an object for each component. Returns false if anything about
/// it needs the general rules.
bool copy_components(nb::handle array, DType dtype, ir::Shape shape, Word* words) {
  const runtime::ArrayView view = read_numpy_array(array.ptr());
  if (view.axis_count != shape.rank) return false;
  if (is_float(view.dtype) && !is_float(dtype)) return false;
  if (view.extents[0] != shape.rows || (shape.rank == 2 && view.extents[1] != shape.cols)) {
    return false;
  }
  for (int row = 0; row < shape.rows; ++row) {
    for (int col = 0; col < shape.cols; ++col) {
      const std::byte* address =
          view.data + (row * view.strides[0]) + (col == 0 ? 0 : col * view.strides[1]);
      const ir::Scalar given = ir::Scalar::load(view.dtype, address);
      const ir::Scalar converted = given.cast(dtype);
      // An integer that wraps changes by far more than a float's rounding can hide.
      if (is_integer(dtype) && converted.as_float() != given.as_float()) return false;
      *words++ = converted.bits;
    }
  }
  return true;
}

/// Returns false if the nesting is not that of `extents`.
bool read_nested(nb::handle object, std::span<const std::int64_t> extents, DType dtype,
                 Conversion conversion, Word*& words) {
  nb::object items = nb::borrow(object);
  if (!PyFloat_Check(items.ptr()) && !PyLong_Check(items.ptr()) && !is_sequence(items)) {
    items = unwrap_matrix(items);
    if (is_numpy_array_type(Py_TYPE(items.ptr()))) items = items.attr("tolist")();
  }
  if (!is_sequence(items)) {
    // A column's entries need no lists of their own.
    if (!extents.empty() && (extents.size() > 1 || extents[0] != 1)) return false;
    *words++ = read_scalar(items, dtype, conversion);
    return true;
  }
  if (extents.empty()) return false;
  for (std::int64_t k = 0; k < extents[0]; ++k) {
    // Reading an item can run code that resizes the list.
    if (PySequence_Fast_GET_SIZE(items.ptr()) != extents[0]) return false;
    const nb::object item = nb::borrow(PySequence_Fast_GET_ITEM(items.ptr(), k));
    if (!read_nested(item, extents.subspan(1), dtype, conversion, words)) return false;
  }
  return true;
}

}  // namespace

Word read_scalar(nb::handle object, DType dtype, Conversion conversion) {
  if (PyFloat_CheckExact(object.ptr()) && is_float(dtype)) {
    return float_bits(PyFloat_AS_DOUBLE(object.ptr()), dtype);
  }
  if (PyLong_Check(object.ptr())) return read_int(object, dtype);
  if (PyFloat_Check(object.ptr())) return read_float(object, dtype, conversion);
  return read_other_number(object, dtype, conversion);
}

void read_components(nb::handle object, DType dtype, ir::Shape shape, Conversion conversion,
                     Word* words) {
  if (shape.rank == 0) {
    *words = read_scalar(object, dtype, conversion);
    return;
  }
  const nb::object source = unwrap_matrix(object);
  const bool is_array = is_numpy_array_type(Py_TYPE(source.ptr()));
  if (is_array && !is_masked_array_type(Py_TYPE(source.ptr())) &&
      copy_components(source, dtype, shape, words)) {
    return;
  }
  const bool has_axes = is_array ? nb::cast<int>(source.attr("ndim")) > 0 : is_sequence(source);
  if (!has_axes && conversion == Conversion::Store) {
    std::fill_n(words, shape.size(), read_scalar(source, dtype, conversion));
    return;
  }
  const std::array<std::int64_t, 2> extents{shape.rows, shape.cols};
  const auto nesting = std::span(extents).first(shape.rank);
  if (has_axes && read_nested(source, nesting, dtype, conversion, words)) return;
  const std::string expected = fmt::format(
      "expected a {} of shape {}", shape.rank == 1 ? "vector" : "matrix", tuple_text(shape));
  if (!has_axes) throw Error(errors().runtime_type, expected + ", got " + class_name(object));
  throw Error(PyExc_ValueError, fmt::format("{}, got {}", expected, brief_repr(object)));
}

nb::object to_python(ir::Scalar scalar) {
  if (is_float(scalar.dtype)) return checked(PyFloat_FromDouble(scalar.as_float()));
  if (scalar.dtype == DType::U64) return checked(PyLong_FromUnsignedLong(scalar.bits));
  return checked(PyLong_FromLong(scalar.as_int()));
}

nb::object to_python(DType dtype, ir::Shape shape, const Word* words) {
  if (shape.rank == 0) return to_python({dtype, *words});
  const DType held = dtype == DType::BF16 ? DType::F32 : dtype;  // NumPy has no bf16 of its own.
  std::byte* data = nullptr;
  const nb::object array = new_numpy_array(held, shape, data);
  for (std::ptrdiff_t k = 0; k < shape.size(); ++k) {
    ir::Scalar{dtype, words[k]}.cast(held).store(data + (k * byte_size(held)));
  }
  return wrap_as_matrix(array, shape.rank);
}

nb::object wrap_as_matrix(nb::handle array, int rank) {
  const MatrixClass& matrix = matrix_class();
  auto* type = reinterpret_cast<PyTypeObject*>(matrix.by_rank[rank].ptr());
  nb::object result = checked(type->tp_alloc(type, 0));
  if (PyObject_GenericSetAttr(result.ptr(), matrix.data_attribute.ptr(), array.ptr()) != 0) {
    throw nb::python_error();
  }
  return result;
}

nb::object unwrap_matrix(nb::handle object) {
  auto* type = reinterpret_cast<PyTypeObject*>(matrix_class().type.ptr());
  if (PyObject_TypeCheck(object.ptr(), type) == 0) return nb::borrow(object);
  return checked(PyObject_GenericGetAttr(object.ptr(), matrix_class().data_attribute.ptr()));
}

ir::Shape read_shape(nb::handle extents) {
  const std::size_t rank = nb::len(extents);
  if (rank == 0) return {};
  const int rows = nb::cast<int>(extents[0]);
  return rank == 1 ? ir::Shape::vector(rows) : ir::Shape::matrix(rows, nb::cast<int>(extents[1]));
}

std::string tuple_text(std::span<const std::int64_t> numbers) {
  std::string text;
  for (const std::int64_t number : numbers) {
    text += (text.empty() ? "" : ", ") + std::to_string(number);
  }
  return "(" + text + (numbers.size() == 1 ? ",)" : ")");
}

std::string tuple_text(ir::Shape shape) {
  const std::array<std::int64_t, 2> extents{shape.rows, shape.cols};
  return tuple_text(std::span(extents).first(shape.rank));
}

}  // namespace lanewise::python
