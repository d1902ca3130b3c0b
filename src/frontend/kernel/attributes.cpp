#include "frontend/kernel/attributes.h"

#include "frontend/kernel/calls.h"
#include "frontend/kernel/helpers.h"
#include "frontend/kernel/language.h"
#include "frontend/kernel/members.h"
#include "frontend/record.h"

namespace lanewise::frontend::kernel {
namespace {

/// What a class declares under this name, before any descriptor acts. May be null.
nb::handle declared_in(nb::handle object_class, nb::handle name) {
  return _PyType_Lookup(reinterpret_cast<PyTypeObject*>(object_class.ptr()), name.ptr());
}

bool is_property(nb::handle declared) {
  return declared.is_valid() && PyObject_TypeCheck(declared.ptr(), &PyProperty_Type);
}

/// Reads what `owner` declares through one of its instances.
Value bind_declared(State& state, nb::handle declared, const Value& object, nb::handle owner) {
  if (is_property(declared)) {
    const Value getter = declared.attr("fget");
    if (!is_instance(getter, language().func)) return call_helper(state, getter, {{object}});
    return call_value(state, Callee(state, getter), {{object}}, false);
  }
  const descrgetfunc get = Py_TYPE(declared.ptr())->tp_descr_get;
  return get == nullptr ? nb::borrow(declared)
                        : checked(get(declared.ptr(), object.ptr(), owner.ptr()));
}

Value record_attribute(State& state, const Value& record, nb::handle name, Node written) {
  if (!is_struct(record) && to_text(name) == "shape") {
    return attribute_of(state, first_leaf(record), name, written);
  }
  if (const nb::handle member = PyDict_GetItem(members_of(record).ptr(), name.ptr())) {
    return nb::borrow(member);
  }
  if (const Value type = struct_type_of(record); is_struct(record) && !type.is_none()) {
    if (const nb::handle method = PyDict_GetItem(type.attr("methods").ptr(), name.ptr())) {
      return bind_declared(state, method, record, type);
    }
  }
  return nb::getattr(record, name);
}

}  // namespace

Value get_attribute(State& state, const Value& object, nb::handle name, Node written) {
  if (const auto* array = state.get<Array>(object); array != nullptr && to_text(name) == "grad") {
    // One body serves every depth of a recursion, whichever arrays it is passed.
    if (state.real_func != nullptr) {
      throw state.error(ErrorKind::Type, "a real_func cannot read an array argument's .grad")
          .help("pass the gradient as an argument of its own");
    }
    return state.inputs.gradient(*array);
  }
  if (is_symbol(object)) return attribute_of(state, object, name, written);
  if (PyModule_Check(object.ptr())) return nb::getattr(object, name);
  if (is_record(object)) return record_attribute(state, object, name, written);

  if (const nb::handle owner = state.inputs.class_of(object)) {
    if (Value member = state.inputs.member(object, name)) return member;
    if (const nb::handle declared = declared_in(owner, name)) {
      return bind_declared(state, declared, object, owner);
    }
    // Python's own error, so that `hasattr` works.
    PyErr_Format(PyExc_AttributeError, "the dataclass %U has no member %R",
                 Value(owner.attr("__name__")).ptr(), name.ptr());
    throw nb::python_error();
  }
  const nb::handle declared = declared_in(object.type(), name);
  if (is_property(declared) &&
      (is_instance(declared.attr("fget"), language().func) ||
       (!state.is_inside_static && nb::hasattr(object, "_data_oriented")))) {
    return bind_declared(state, declared, object, object.type());
  }
  if (Value member = state.inputs.member(object, name)) return member;
  return attribute_of(state, object, name, written);
}

}  // namespace lanewise::frontend::kernel
