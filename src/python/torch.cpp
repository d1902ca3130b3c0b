#include "python/torch.h"

#include <string>
#include <string_view>

#include "frontend/python.h"
#include "python/devices.h"
#include "python/errors.h"

namespace lanewise::python {
namespace {

constexpr const char* kSupport = "lanewise._storage.torch_support";

/// Looked up once, since a warm call has no time for names.
struct Torch {
  nb::handle tensor = frontend::import_from("torch", "Tensor");
  nb::handle is_neg = nb::getattr(tensor, "is_neg").release();
  nb::handle requires_grad = nb::getattr(tensor, "requires_grad").release();
  nb::handle is_leaf = nb::getattr(tensor, "is_leaf").release();
  nb::handle grad = nb::getattr(tensor, "grad").release();
  nb::handle increment_versions = frontend::import_from(kSupport, "increment_versions");
  nb::handle gradient_of = frontend::import_from(kSupport, "gradient_of");
};

const Torch& torch() { return frontend::imported<Torch>(); }

nb::object call(nb::handle function, PyObject* argument) {
  return checked(PyObject_Vectorcall(function.ptr(), &argument, 1, nullptr));
}

nb::object get(nb::handle property, PyObject* object) {
  return checked(Py_TYPE(property.ptr())->tp_descr_get(property.ptr(), object, nullptr));
}

BorrowedArray read_memory(PyObject* tensor, ArrayReader::Exchange exchange, Loans& loans) {
  if (exchange == nullptr) {  // `__dlpack__` refuses a tensor that requires grad.
    return read_producer(nb::handle(tensor).attr("detach")().ptr(), nullptr, loans);
  }
  if (loans.term == Loans::Term::Lasting || exchange->dltensor_from_py_object_no_sync == nullptr) {
    return read_producer(tensor, exchange, loans);
  }
  runtime::dlpack::Tensor description;
  if (exchange->dltensor_from_py_object_no_sync(tensor, &description) != 0) {
    throw nb::python_error();
  }
  const BorrowedArray array = read_tensor(description, tensor, loans);
  if (description.device.type != dlpack::DeviceType::Cpu) [[unlikely]] {
    note_current_stream(*exchange, description.device, *array.device, loans);
  }
  return array;
}

/// Call this in a handler.
[[noreturn, gnu::cold]] void explain(const nb::python_error& error) {
  if (!error.matches(PyExc_RuntimeError) && !error.matches(PyExc_BufferError)) throw;
  const nb::str text(error.value());
  const std::string_view message = text.c_str();
  throw Error(PyExc_BufferError,
              "the tensor has no strided memory to share, as with sparse, meta and vmap tensors: " +
                  std::string(message.substr(0, message.find('\n'))));
}

}  // namespace

BorrowedArray read_torch(PyObject* tensor, ArrayReader::Exchange exchange, Loans& loans) {
  const Torch& api = torch();
  if (call(api.is_neg, tensor).is(Py_True)) {
    throw Error(PyExc_BufferError,
                "the tensor's negative bit is set, so its memory has the wrong signs; pass "
                "t.resolve_neg()");
  }
  const bool has_gradient =
      loans.term == Loans::Term::Call && get(api.requires_grad, tensor).is(Py_True);
  BorrowedArray array;
  try {
    array = read_memory(tensor, exchange, loans);
  } catch (const nb::python_error& error) {
    explain(error);
  } catch (const Error&) {
    if (!nb::cast<bool>(nb::handle(tensor).attr("is_conj")())) throw;
    throw Error(PyExc_BufferError, "the tensor's conjugate bit is set; pass t.resolve_conj()");
  }
  // The view is a copy in `loans` by now, so it outlasts the Python code that this runs.
  if (has_gradient && get(api.is_leaf, tensor).is(Py_True) && get(api.grad, tensor).is_none()) {
    call(api.gradient_of, tensor);
  }
  array.has_gradient = has_gradient;
  array.is_versioned = true;
  return array;
}

nb::object torch_gradient(PyObject* tensor) {
  const Torch& api = torch();
  if (!get(api.requires_grad, tensor).is(Py_True)) return nb::none();
  nb::object gradient = get(api.is_leaf, tensor).is(Py_True) ? get(api.grad, tensor) : nb::none();
  return gradient.is_none() ? call(api.gradient_of, tensor) : gradient;
}

void raise_versions(std::span<PyObject* const> tensors) {
  const nb::object all = checked(PyTuple_New(std::ssize(tensors)));
  for (Py_ssize_t k = 0; PyObject* tensor : tensors) {
    PyTuple_SET_ITEM(all.ptr(), k++, Py_NewRef(tensor));
  }
  call(torch().increment_versions, all.ptr());
}

}  // namespace lanewise::python
