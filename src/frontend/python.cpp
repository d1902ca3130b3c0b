#include "frontend/python.h"

#include "support/assert.h"

namespace lanewise::frontend {
namespace {

bool checked_truth(int status) {
  if (status < 0) throw nb::python_error();
  return status != 0;
}

}  // namespace

nb::handle import_from(const char* module, const char* name) {
  return nb::getattr(nb::module_::import_(module), name).release();
}

Value checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

std::string to_text(nb::handle object) {
  const Value text = checked(PyObject_Str(object.ptr()));
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes != nullptr) return {bytes, static_cast<std::size_t>(size)};
  // A lone surrogate, as in a path that is not UTF-8, shows as it does on stderr.
  PyErr_Clear();
  const Value escaped = checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "backslashreplace"));
  return {PyBytes_AS_STRING(escaped.ptr()), nb::len(escaped)};
}

std::string to_repr(nb::handle object) { return to_text(nb::repr(object)); }

std::string class_name(nb::handle object) { return to_text(object.type().attr("__name__")); }

bool is_true(nb::handle object) { return checked_truth(PyObject_IsTrue(object.ptr())); }

bool is_instance(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

bool is_sequence(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

Values items_of(nb::handle sequence) {
  Values items;
  for (const nb::handle item : sequence) items.push_back(nb::borrow(item));
  return items;
}

Value to_tuple(const Values& items) { return checked(PyList_AsTuple(to_list(items).ptr())); }

Value to_list(const Values& items) {
  nb::list list;
  for (const Value& item : items) list.append(item);
  return list;
}

Value bind_method(nb::handle function, nb::handle self) {
  return checked(PyMethod_New(function.ptr(), self.ptr()));
}

Value fold_unary(Syntax op, nb::handle x) {
  switch (op) {
    case Syntax::Not:
      return nb::bool_(!is_true(x));
    case Syntax::Invert:
      return checked(PyNumber_Invert(x.ptr()));
    case Syntax::UAdd:
      return checked(PyNumber_Positive(x.ptr()));
    case Syntax::USub:
      return checked(PyNumber_Negative(x.ptr()));
    default:
      LW_UNREACHABLE("not a unary operator");
  }
}

Value fold_binary(Syntax op, nb::handle a, nb::handle b) {
  const auto apply = [&](binaryfunc function) { return checked(function(a.ptr(), b.ptr())); };
  const auto compare = [&](int how) {
    return checked(PyObject_RichCompare(a.ptr(), b.ptr(), how));
  };
  const auto contains = [&] { return checked_truth(PySequence_Contains(b.ptr(), a.ptr())); };
  // clang-format off
  switch (op) {
    case Syntax::Add:      return apply(PyNumber_Add);
    case Syntax::Sub:      return apply(PyNumber_Subtract);
    case Syntax::Mult:     return apply(PyNumber_Multiply);
    case Syntax::MatMult:  return apply(PyNumber_MatrixMultiply);
    case Syntax::Div:      return apply(PyNumber_TrueDivide);
    case Syntax::FloorDiv: return apply(PyNumber_FloorDivide);
    case Syntax::Mod:      return apply(PyNumber_Remainder);
    case Syntax::Pow:      return checked(PyNumber_Power(a.ptr(), b.ptr(), Py_None));
    case Syntax::LShift:   return apply(PyNumber_Lshift);
    case Syntax::RShift:   return apply(PyNumber_Rshift);
    case Syntax::BitAnd:   return apply(PyNumber_And);
    case Syntax::BitOr:    return apply(PyNumber_Or);
    case Syntax::BitXor:   return apply(PyNumber_Xor);
    case Syntax::Eq:       return compare(Py_EQ);
    case Syntax::NotEq:    return compare(Py_NE);
    case Syntax::Lt:       return compare(Py_LT);
    case Syntax::LtE:      return compare(Py_LE);
    case Syntax::Gt:       return compare(Py_GT);
    case Syntax::GtE:      return compare(Py_GE);
    case Syntax::Is:       return nb::bool_(a.is(b));
    case Syntax::IsNot:    return nb::bool_(!a.is(b));
    case Syntax::In:       return nb::bool_(contains());
    case Syntax::NotIn:    return nb::bool_(!contains());
    default:               LW_UNREACHABLE("not a binary operator");
  }
  // clang-format on
}

}  // namespace lanewise::frontend
