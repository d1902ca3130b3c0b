#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace lanewise::python {

namespace nb = nanobind;

/// The classes of `lanewise._errors` that C++ uses.
struct ErrorClasses {
  nb::handle compilation, syntax, name, type, index;
  nb::handle runtime, assertion, runtime_type, scalar_type;
  nb::handle warning, out_of_bounds, performance;
};

const ErrorClasses& errors();

/// A Python exception in the making, to which callers add what they know.
class Error : public std::exception {
 public:
  Error(nb::handle type, std::string message) : type_(type), message_(std::move(message)) {}

  void prepend(std::string_view context) { message_.insert(0, context); }
  [[nodiscard]] nb::handle type() const { return type_; }
  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }

 private:
  nb::handle type_;
  std::string message_;
};

/// Makes Python's pending exception from the one that C++ is handling.
void set_python_error() noexcept;

/// Runs the body of a type's slot, which no C++ exception may leave.
template <typename Result, typename Body>
Result guard_slot(Result on_failure, const Body& body) {
  try {
    return body();
  } catch (const std::exception&) {  // Not `...`: Python ends daemon threads by unwinding them.
    set_python_error();
    return on_failure;
  }
}

/// Does the same for the functions that nanobind wraps.
void register_error_translator();

/// Owns the result of a call to Python's C API, or throws its exception.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// Issues a warning that points at the Python code that called us.
void warn(nb::handle category, const std::string& message);

/// The name of the object's type, for messages.
std::string class_name(nb::handle object);

/// The start of the object's `repr`, or its type's name if that fails, as it does for a vast int.
std::string brief_repr(nb::handle object);

}  // namespace lanewise::python
