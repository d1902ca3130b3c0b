// Small conveniences for Python objects, and the operators of the language applied to them.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string>
#include <vector>

#include "frontend/syntax.h"

namespace lanewise::frontend {

/// What an expression evaluates to: any Python object. A `Symbol` stands for what is known only at
/// run time, so the static containers of runtime values are plain lists, tuples and dicts.
using Value = nb::object;
using Values = std::vector<Value>;

/// The one `Table`, whose constructor imports what it needs. It is never destroyed, and takes no
/// lock, which could deadlock with the GIL during an import.
template <typename Table>
const Table& imported() {
  static const Table* table = nullptr;
  if (table == nullptr) {
    auto made = std::make_unique<Table>();
    if (table == nullptr) table = made.release();
  }
  return *table;
}

/// Turns a container that holds itself into a RecursionError, whose message ends with `where`.
struct RecursionGuard {
  explicit RecursionGuard(const char* where) {
    if (Py_EnterRecursiveCall(where) != 0) throw nb::python_error();
  }
  RecursionGuard(const RecursionGuard&) = delete;
  RecursionGuard& operator=(const RecursionGuard&) = delete;
  ~RecursionGuard() { Py_LeaveRecursiveCall(); }
};

/// `from module import name`, kept for ever.
nb::handle import_from(const char* module, const char* name);

/// Takes the result of a C API call, and throws `nb::python_error` if it failed.
Value checked(PyObject* result);

std::string to_text(nb::handle object);
std::string to_repr(nb::handle object);
std::string class_name(nb::handle object);
bool is_true(nb::handle object);
bool is_instance(nb::handle object, nb::handle type);
/// Whether it is a list or a tuple.
bool is_sequence(nb::handle object);
Values items_of(nb::handle sequence);
Value to_tuple(const Values& items);
Value to_list(const Values& items);
Value bind_method(nb::handle function, nb::handle self);

/// These apply an operator by Python's rules. `fold_binary` takes comparisons too.
Value fold_unary(Syntax op, nb::handle x);
Value fold_binary(Syntax op, nb::handle a, nb::handle b);

}  // namespace lanewise::frontend
