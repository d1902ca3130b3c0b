#include "python/array_readers.h"

#include <array>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "python/array.h"
#include "python/capsules.h"
#include "python/cuda/array_interface.h"
#include "python/devices.h"
#include "python/errors.h"
#include "python/numpy.h"
#include "python/torch.h"
#include "runtime/cpu/cpu_device.h"

namespace lanewise::python {
namespace {

using Exchange = ArrayReader::Exchange;

BorrowedArray read_own(PyObject* object, Exchange /*exchange*/, Loans& loans) {
  const ArrayObject& own = *ArrayObject::from(object);
  if (own.is_field() && loans.term == Loans::Term::Call) {
    throw Error(errors().runtime_type,
                "expected an ndarray, got a field; a parameter for a field is a lw.template() or a "
                "lw.Tensor");
  }
  const runtime::Array& array = own.get();
  return {array.view(), &array.device(), object, &array, own.has_gradient};
}

BorrowedArray read_numpy(PyObject* object, Exchange /*exchange*/, Loans& /*loans*/) {
  return {read_numpy_array(object), &runtime::cpu::device(), object};
}

BorrowedArray read_jax(PyObject* object, Exchange exchange, Loans& loans) {
  BorrowedArray array = read_producer(object, exchange, loans);
  array.view.read_only = true;  // Its capsules are of the kind that cannot say so.
  return array;
}

BorrowedArray read_buffer_object(PyObject* object, Exchange /*exchange*/, Loans& loans) {
  return read_buffer(object, loans);
}

BorrowedArray read_cuda_object(PyObject* object, Exchange /*exchange*/, Loans& loans) {
  return read_cuda_interface(object, loans);
}

nb::object ask_for_capsule(nb::handle producer, const Loans& loans) {
  using namespace nb::literals;
  const nb::object method = producer.attr("__dlpack__");
  const nb::object stream = stream_for(producer, loans);
  const nb::tuple version = nb::make_tuple(dlpack::kVersion.major, dlpack::kVersion.minor);
  try {
    return method("stream"_a = stream, "max_version"_a = version, "copy"_a = false);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return method("stream"_a = stream);
}

/// Null unless the type has a table of our major version.
Exchange exchange_of(nb::handle type) {
  const nb::object capsule = nb::getattr(type, kExchangeAttribute, nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), kExchangeCapsule) == 0) return nullptr;
  const auto* header = static_cast<const dlpack::ExchangeHeader*>(
      PyCapsule_GetPointer(capsule.ptr(), kExchangeCapsule));
  while (header != nullptr && header->version.major != dlpack::kVersion.major) {
    header = header->prev_api;
  }
  return reinterpret_cast<Exchange>(header);
}

/// Does not import the module, which an instance of the class would have done.
bool derives_from(nb::handle type, const char* module_name, const char* name) {
  const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), module_name);
  if (!module) return false;
  const nb::object base = nb::getattr(module, name, nb::none());
  return PyType_Check(base.ptr()) && PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(type.ptr()),
                                                      reinterpret_cast<PyTypeObject*>(base.ptr()));
}

bool is_jax_type(nb::handle type) {
  const nb::str module(nb::getattr(type, "__module__", nb::none()));
  const std::string_view name = module.c_str();
  const std::string_view package = name.substr(0, name.find('.'));
  return package == "jax" || package == "jaxlib";
}

ArrayReader examine(nb::handle object) {
  const nb::handle type = object.type();
  if (ArrayObject::is_type(Py_TYPE(object.ptr()))) return {read_own};
  if (is_masked_array_type(Py_TYPE(object.ptr()))) {
    throw Error(errors().runtime_type,
                "a kernel would ignore a masked array's mask; pass a.filled() or a.data");
  }
  if (is_numpy_array_type(Py_TYPE(object.ptr()))) return {read_numpy};
  if (derives_from(type, "numpy", "generic")) {
    throw Error(errors().runtime_type,
                "expected an array, got a NumPy scalar; np.asarray(x) has no axes and is an array");
  }
  const Exchange exchange = exchange_of(type);
  if (derives_from(type, "torch", "Tensor")) return {read_torch, exchange};
  if (exchange != nullptr || nb::hasattr(type, "__dlpack__")) {
    return {is_jax_type(type) ? read_jax : read_producer, exchange};
  }
  if (nb::hasattr(object, kCudaInterface)) return {read_cuda_object};
  if (PyObject_CheckBuffer(object.ptr()) != 0) return {read_buffer_object};
  std::string message =
      "expected an array (of ours, NumPy, PyTorch, JAX, or any with __dlpack__), got " +
      class_name(object);
  if (PyCapsule_CheckExact(object.ptr())) message += "; import it with lw.from_dlpack first";
  throw Error(errors().runtime_type, message);
}

}  // namespace

ArrayReader choose_reader(PyObject* object) {
  struct Known {
    nb::object type;  ///< So that its address stays its own.
    ArrayReader reader;
  };
  using Table = std::unordered_map<PyTypeObject*, Known>;
  constexpr std::size_t kMaxTypes = 256;  // A program may make classes without end.
  static Table& table = *new Table();

  if (const auto found = table.find(Py_TYPE(object)); found != table.end()) {
    return found->second.reader;
  }
  const ArrayReader reader = examine(object);
  const Table forgotten = table.size() < kMaxTypes ? Table() : std::exchange(table, {});
  table.try_emplace(Py_TYPE(object), nb::borrow(nb::handle(object).type()), reader);
  return reader;
}

nb::object gradient_of(nb::handle array) {
  if (const ArrayObject* own = ArrayObject::from(array)) {
    return own->has_gradient ? nb::getattr(array, "_grad") : nb::none();
  }
  return derives_from(array.type(), "torch", "Tensor") ? torch_gradient(array.ptr()) : nb::none();
}

BorrowedArray read_producer(PyObject* array, Exchange exchange, Loans& loans) {
  nb::object capsule;
  if (exchange == nullptr) {
    capsule = ask_for_capsule(array, loans);
  } else {
    // Unlike the borrowed descriptor, a managed tensor says whether it is read-only.
    dlpack::ManagedTensor* managed = nullptr;
    if (exchange->managed_tensor_from_py_object_no_sync(array, &managed) != 0) {
      throw nb::python_error();
    }
    capsule = make_capsule(managed);
  }
  if ((open_capsule(capsule).flags & dlpack::kIsCopied) != 0) {
    throw Error(PyExc_BufferError,
                class_name(array) + " gave a copy, although it was asked to share its memory");
  }
  const dlpack::Location location = open_capsule(capsule).tensor.device;
  const BorrowedArray result = read_capsule(std::move(capsule), loans);
  if (exchange != nullptr && location.type != dlpack::DeviceType::Cpu) {
    note_current_stream(*exchange, location, *result.device, loans);
  }
  return result;
}

}  // namespace lanewise::python
