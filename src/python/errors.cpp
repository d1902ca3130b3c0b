#include "python/errors.h"

#include <new>

#include "runtime/array.h"
#include "runtime/cuda/driver.h"
#include "support/assert.h"
#include "support/compile_error.h"

namespace lanewise::python {
namespace {

ErrorClasses the_classes;

nb::handle class_of(CompileError::Kind kind) {
  switch (kind) {
    case CompileError::Kind::Syntax:
      return errors().syntax;
    case CompileError::Kind::Name:
      return errors().name;
    case CompileError::Kind::Type:
      return errors().type;
    case CompileError::Kind::Index:
      return errors().index;
    case CompileError::Kind::General:
      break;
  }
  return errors().compilation;
}

/// Lets any exception that is not ours pass.
void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    PyErr_Format(error.type().ptr(), "%s", error.what());
  } catch (const CompileError& error) {
    PyErr_Format(class_of(error.kind()).ptr(), "%s", error.what());
  } catch (const runtime::NotStrided& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const runtime::cuda::DriverError& error) {
    PyErr_Format(errors().runtime.ptr(), "%s", error.what());
  } catch (const InternalError& error) {
    PyErr_Format(errors().runtime.ptr(), "a bug in Lanewise, not in your program: %s",
                 error.what());
  }
}

}  // namespace

const ErrorClasses& errors() { return the_classes; }

void set_python_error() noexcept {
  try {
    translate(std::current_exception(), nullptr);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const std::exception& error) {
    PyErr_Format(errors().runtime.ptr(), "a bug in Lanewise, not in your program: %s",
                 error.what());
  }
}

void register_error_translator() {
  const nb::module_ module = nb::module_::import_("lanewise._errors");
  const auto find = [&](const char* name) { return nb::getattr(module, name).release(); };
  the_classes = {.compilation = find("LanewiseCompilationError"),
                 .syntax = find("LanewiseSyntaxError"),
                 .name = find("LanewiseNameError"),
                 .type = find("LanewiseTypeError"),
                 .index = find("LanewiseIndexError"),
                 .runtime = find("LanewiseRuntimeError"),
                 .assertion = find("LanewiseAssertionError"),
                 .runtime_type = find("LanewiseRuntimeTypeError"),
                 .scalar_type = find("ScalarTypeError"),
                 .warning = find("LanewiseWarning"),
                 .out_of_bounds = find("OutOfBoundsWarning"),
                 .performance = find("PerformanceWarning")};
  nb::register_exception_translator(translate);
}

void warn(nb::handle category, const std::string& message) {
  if (PyErr_WarnEx(category.ptr(), message.c_str(), 1) != 0) throw nb::python_error();
}

std::string class_name(nb::handle object) {
  return object.is_none() ? "None" : Py_TYPE(object.ptr())->tp_name;
}

std::string brief_repr(nb::handle object) {
  const auto text = nb::steal<nb::str>(PyUnicode_FromFormat("%.100R", object.ptr()));
  if (text) return text.c_str();
  PyErr_Clear();
  return "this " + class_name(object);
}

}  // namespace lanewise::python
