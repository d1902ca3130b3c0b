#include "python/array_readers.h"

#include <string>

#include "python/array.h"
#include "python/errors.h"
#include "python/numpy.h"

namespace lanewise::python {
namespace {

BorrowedArray read_own(PyObject* object) {
  const ArrayObject& own = *ArrayObject::from(object);
  if (own.is_field()) {
    throw Error(errors().runtime_type,
                "expected an ndarray, got a field; a parameter for a field is a lw.template()");
  }
  const runtime::Array& array = own.get();
  return {array.view(), &array};
}

BorrowedArray read_numpy(PyObject* object) { return {read_numpy_array(object)}; }

}  // namespace

ArrayReader choose_reader(PyObject* object) {
  PyTypeObject* type = Py_TYPE(object);
  if (ArrayObject::is_type(type)) return read_own;
  if (is_masked_array_type(type)) {
    throw Error(errors().runtime_type,
                "a kernel would ignore a masked array's mask; pass a.filled() or a.data");
  }
  if (is_numpy_array_type(type)) return read_numpy;
  std::string message = "expected a NumPy array or an lw.ndarray, got " + class_name(object);
  if (nb::hasattr(object, "__dlpack__")) {
    message += "; other libraries' arrays are not supported yet, so pass a NumPy view of it";
  }
  throw Error(errors().runtime_type, message);
}

}  // namespace lanewise::python
