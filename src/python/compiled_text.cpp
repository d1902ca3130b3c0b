// Python forgets the text that it is given to `exec` or `compile`, and only an audit hook sees it.
// One written in Python would slow every audited call of the application, `id()` among them.
#include <string_view>

#include "python/bindings.h"

namespace lanewise::python {

namespace nb = nanobind;

namespace {

/// A hook cannot be removed, so this is never released.
PyObject* listener = nullptr;

int on_audit(const char* event, PyObject* arguments, void* interpreter) {
  if (std::string_view(event) != "compile" || PyInterpreterState_Get() != interpreter) return 0;
  const nb::object result = nb::steal(PyObject_CallObject(listener, arguments));
  if (result.is_valid()) return 0;
  if (PyErr_ExceptionMatches(PyExc_Exception) == 0) return -1;
  PyErr_Clear();
  return 0;
}

void watch_compiles(nb::object callback) {
  const bool is_first = listener == nullptr;
  listener = callback.release().ptr();
  if (is_first && PySys_AddAuditHook(on_audit, PyInterpreterState_Get()) != 0) PyErr_Clear();
}

}  // namespace

void bind_compiled_text(nb::module_& module) {
  module.def("watch_compiles", watch_compiles, nb::arg("callback"),
             "Call `callback(source, filename)` whenever Python compiles something.");
}

}  // namespace lanewise::python
