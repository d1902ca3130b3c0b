// What the types of kernels and of native functions share. They are made with Python's own API,
// since they need what nanobind does not offer for instances: a vectorcall entry, and binding as a
// method without making an object.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

namespace lanewise::python {

namespace nb = nanobind;

/// How an instance of either type begins.
struct Callable {
  PyObject header;
  vectorcallfunc entry;
  PyObject* attributes;
  PyObject* weak_references;
  PyObject* definition;

  /// The common part of `tp_traverse`.
  int traverse(visitproc visit, void* arg);
  /// Does the work of `tp_dealloc`. `release` drops what the derived struct holds.
  void destroy(void (*release)(PyObject* self));
  [[nodiscard]] std::string qualified_name() const;
};

struct CallableSlots {
  destructor destroy;
  traverseproc traverse;
  inquiry clear;
  descrgetfunc bind_to_instance;
};

/// The type lasts as long as the process, and so must its name.
PyTypeObject* make_callable_type(const char* name, int instance_size, const CallableSlots& own);

template <typename Function>
void define_method(PyTypeObject* type, const char* name, Function function, const char* doc) {
  nb::cpp_function_def(function, nb::scope(reinterpret_cast<PyObject*>(type)), nb::name(name),
                       nb::is_method(), doc);
}

/// Call this once the type has its methods: Python's quickest way of calling is reserved for types
/// that cannot change.
void publish(PyTypeObject* type, nb::module_& module);

}  // namespace lanewise::python
