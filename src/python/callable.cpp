#include "python/callable.h"

#include <structmember.h>

#include <array>
#include <cstddef>

#include "python/errors.h"

namespace lanewise::python {
namespace {

template <typename Target>
PyType_Slot slot(int id, Target* target) {
  return {id, reinterpret_cast<void*>(target)};
}

}  // namespace

int Callable::traverse(visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(&header));
  Py_VISIT(attributes);
  Py_VISIT(definition);
  return 0;
}

void Callable::destroy(void (*release)(PyObject* self)) {
  PyObject* self = &header;
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  if (weak_references != nullptr) PyObject_ClearWeakRefs(self);
  type->tp_clear(self);
  release(self);
  Py_DECREF(definition);
  type->tp_free(self);
  Py_DECREF(type);
}

std::string Callable::qualified_name() const {
  return nb::str(nb::handle(definition).attr("function").attr("__qualname__")).c_str();
}

PyTypeObject* make_callable_type(const char* name, int instance_size, const CallableSlots& own) {
  static std::array<PyMemberDef, 5> members{{
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Callable, entry), READONLY},
      {"__dictoffset__", T_PYSSIZET, offsetof(Callable, attributes), READONLY},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(Callable, weak_references), READONLY},
      {"_definition", T_OBJECT_EX, offsetof(Callable, definition), READONLY},
      {},
  }};
  static std::array<PyGetSetDef, 2> properties{{
      {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict},
      {},
  }};
  std::array slots{slot(Py_tp_dealloc, own.destroy),
                   slot(Py_tp_traverse, own.traverse),
                   slot(Py_tp_clear, own.clear),
                   slot(Py_tp_call, PyVectorcall_Call),
                   slot(Py_tp_descr_get, own.bind_to_instance),
                   slot(Py_tp_members, members.data()),
                   slot(Py_tp_getset, properties.data()),
                   PyType_Slot{}};
  PyType_Spec spec{.name = name,
                   .basicsize = instance_size,
                   .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                            Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   .slots = slots.data()};
  return reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
}

void publish(PyTypeObject* type, nb::module_& module) {
  type->tp_flags |= Py_TPFLAGS_IMMUTABLETYPE;
  const nb::handle object(reinterpret_cast<PyObject*>(type));
  nb::setattr(module, object.attr("__name__"), object);
}

}  // namespace lanewise::python
