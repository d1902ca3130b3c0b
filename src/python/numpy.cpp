#include "python/numpy.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <fmt/core.h>
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <array>
#include <type_traits>

#include "python/errors.h"

namespace lanewise::python {
namespace {

using ir::DType;

static_assert(std::is_same_v<npy_intp, std::int64_t>, "views borrow NumPy's extents and strides");
static_assert(sizeof(long) == 8);

[[noreturn, gnu::cold]] void refuse_dtype(nb::handle descriptor) {
  throw Error(errors().runtime_type,
              fmt::format("arrays of dtype {} are not supported", nb::str(descriptor).c_str()));
}

DType dtype_of(PyArray_Descr* descriptor) {
  switch (descriptor->type_num) {
    case NPY_BOOL:
      return DType::U1;
    case NPY_BYTE:
      return DType::I8;
    case NPY_UBYTE:
      return DType::U8;
    case NPY_SHORT:
      return DType::I16;
    case NPY_USHORT:
      return DType::U16;
    case NPY_INT:
      return DType::I32;
    case NPY_UINT:
      return DType::U32;
    case NPY_LONG:
    case NPY_LONGLONG:
      return DType::I64;
    case NPY_ULONG:
    case NPY_ULONGLONG:
      return DType::U64;
    case NPY_HALF:
      return DType::F16;
    case NPY_FLOAT:
      return DType::F32;
    case NPY_DOUBLE:
      return DType::F64;
    default:
      if (std::string_view(descriptor->typeobj->tp_name).ends_with("bfloat16")) return DType::BF16;
      refuse_dtype(reinterpret_cast<PyObject*>(descriptor));
  }
}

/// Returns a new reference.
PyArray_Descr* descriptor_of(DType dtype) {
  constexpr std::array<int, ir::kDTypeCount> kTypeNumbers{
      NPY_BOOL,   NPY_INT8,   NPY_INT16, NPY_INT32,  NPY_INT64, NPY_UINT8, NPY_UINT16,
      NPY_UINT32, NPY_UINT64, NPY_HALF,  NPY_NOTYPE, NPY_FLOAT, NPY_DOUBLE};
  if (dtype != DType::BF16) {
    return PyArray_DescrFromType(kTypeNumbers[static_cast<std::size_t>(dtype)]);
  }
  nb::object descriptor = nb::module_::import_("lanewise._lang.dtypes").attr("bf16").attr("numpy");
  return reinterpret_cast<PyArray_Descr*>(descriptor.release().ptr());
}

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() != 0) throw nb::python_error();
}

bool is_numpy_array_type(PyTypeObject* type) {
  return type == &PyArray_Type || PyType_IsSubtype(type, &PyArray_Type) != 0;
}

bool is_masked_array_type(PyTypeObject* type) {
  if (type == &PyArray_Type || !is_numpy_array_type(type)) return false;
  const nb::object masked = nb::module_::import_("numpy.ma").attr("MaskedArray");
  return PyType_IsSubtype(type, reinterpret_cast<PyTypeObject*>(masked.ptr())) != 0;
}

runtime::ArrayView read_numpy_array(PyObject* array) {
  PyArrayObject* self = as_array(array);
  const DType dtype = dtype_of(PyArray_DESCR(self));
  if (!PyArray_ISNOTSWAPPED(self)) [[unlikely]] {
    throw Error(PyExc_BufferError,
                "the array's bytes are swapped; convert it with a.astype(a.dtype.newbyteorder())");
  }
  return {.data = static_cast<std::byte*>(PyArray_DATA(self)),
          .extents = PyArray_DIMS(self),
          .strides = PyArray_STRIDES(self),
          .axis_count = PyArray_NDIM(self),
          .dtype = dtype,
          .read_only = !PyArray_ISWRITEABLE(self)};
}

nb::object numpy_view(const runtime::ArrayView& view, nb::handle owner) {
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, descriptor_of(view.dtype), view.axis_count, view.extents, view.strides,
      view.data, view.read_only ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
  if (PyArray_SetBaseObject(as_array(array), owner.inc_ref().ptr()) != 0) throw nb::python_error();
  return array;
}

nb::object new_numpy_array(DType dtype, ir::Shape shape, std::byte*& data) {
  const std::array<npy_intp, 2> extents{shape.rows, shape.cols};
  nb::object array = checked(PyArray_NewFromDescr(&PyArray_Type, descriptor_of(dtype), shape.rank,
                                                  extents.data(), nullptr, nullptr, 0, nullptr));
  data = static_cast<std::byte*>(PyArray_DATA(as_array(array)));
  return array;
}

bool is_numpy_bool(nb::handle object) { return PyArray_IsScalar(object.ptr(), Bool); }

bool is_numpy_complex(nb::handle object) { return PyArray_IsScalar(object.ptr(), ComplexFloating); }

std::optional<std::string_view> numpy_scalar_bytes(nb::handle object) {
  PyObject* scalar = object.ptr();
  const bool is_plain = PyArray_IsScalar(scalar, Number) && !PyArray_IsScalar(scalar, Timedelta) &&
                        !PyArray_IsScalar(scalar, LongDouble) &&
                        !PyArray_IsScalar(scalar, CLongDouble);
  if (!is_plain && !is_numpy_bool(object)) return std::nullopt;
  const nb::object descriptor =
      checked(reinterpret_cast<PyObject*>(PyArray_DescrFromScalar(scalar)));
  // Every such scalar holds its value right after the object's header.
  const auto* value = reinterpret_cast<const char*>(&PyArrayScalar_VAL(scalar, Byte));
  return std::string_view(value,
                          PyDataType_ELSIZE(reinterpret_cast<PyArray_Descr*>(descriptor.ptr())));
}

}  // namespace lanewise::python
