#include "frontend/record.h"

namespace lanewise::frontend {
namespace {

struct Classes {
  nb::handle record = import_from("lanewise._lang.struct", "Record");
  nb::handle struct_ = import_from("lanewise._lang.struct", "Struct");
  nb::handle members = PyUnicode_InternFromString("_members");
  nb::handle type = PyUnicode_InternFromString("_type");
};

const Classes& classes() { return imported<Classes>(); }

/// These bypass the classes' own attribute hooks, which are written in Python.
Value get_slot(nb::handle record, nb::handle name) {
  return checked(PyObject_GenericGetAttr(record.ptr(), name.ptr()));
}

void set_slot(nb::handle record, nb::handle name, nb::handle value) {
  if (PyObject_GenericSetAttr(record.ptr(), name.ptr(), value.ptr()) < 0) throw nb::python_error();
}

Value make_record(nb::handle record_class, const nb::dict& members, nb::handle struct_type) {
  auto* type = reinterpret_cast<PyTypeObject*>(record_class.ptr());
  Value record = checked(PyBaseObject_Type.tp_new(type, nb::tuple().ptr(), nullptr));
  set_slot(record, classes().members, members);
  set_slot(record, classes().type, struct_type);
  return record;
}

}  // namespace

bool is_record(nb::handle value) { return is_instance(value, classes().record); }

bool is_struct(nb::handle value) { return value.type().is(classes().struct_); }

nb::dict members_of(nb::handle record) {
  const Value members = get_slot(record, classes().members);
  if (PyDict_CheckExact(members.ptr())) return nb::borrow<nb::dict>(members);
  nb::dict copy;  // Of an element that Python took from an array.
  if (PyDict_Update(copy.ptr(), members.ptr()) < 0) throw nb::python_error();
  return copy;
}

Value struct_type_of(nb::handle record) { return get_slot(record, classes().type); }

Value make_struct(const nb::dict& members, nb::handle struct_type) {
  return make_record(classes().struct_, members, struct_type);
}

Value with_members(nb::handle model, const nb::dict& members) {
  return make_record(model.type(), members, struct_type_of(model));
}

Value map_members(nb::handle record, const std::function<Value(const Value&)>& replace) {
  nb::dict mapped;
  for (const auto [name, member] : members_of(record)) mapped[name] = replace(nb::borrow(member));
  return with_members(record, mapped);
}

Value first_leaf(const Value& value) {
  if (!is_struct_array(value)) return value;
  return first_leaf(nb::borrow((*members_of(value).begin()).second));
}

}  // namespace lanewise::frontend
