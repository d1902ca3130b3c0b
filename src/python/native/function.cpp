// `_core.NativeFunction`.
#include <fmt/core.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <cstddef>
#include <memory>

#include "python/bindings.h"
#include "python/callable.h"
#include "python/errors.h"
#include "python/native/numpy_objects.h"
#include "python/native/variants.h"

namespace lanewise::python {
namespace {

using native::Reading;
using native::Variant;
using native::Variants;

struct Function : Callable {
  /// Has the function's parameters and defaults, and returns its arguments as a tuple.
  PyObject* binder;
  Py_ssize_t plain_count;  ///< Of a call that needs no binding; -1 if every call does.
  Variants* variants;
};

PyTypeObject* function_type = nullptr;

Function& function_of(PyObject* self) { return *reinterpret_cast<Function*>(self); }

Function& checked_function_of(nb::handle self) {
  if (!Py_IS_TYPE(self.ptr(), function_type))
    throw Error(PyExc_TypeError, "expected a native function");
  return function_of(self.ptr());
}

nb::object use_bound(const Function& function, const nb::object& bound, Variants::Use use) {
  return function.variants->with_fitting({PySequence_Fast_ITEMS(bound.ptr()), nb::len(bound)}, use);
}

PyObject* call(PyObject* self, PyObject* const* arguments, std::size_t flagged_count,
               PyObject* keywords) {
  return guard_slot<PyObject*>(nullptr, [&] {
    const Function& function = function_of(self);
    const auto run = [](Variant& variant, Reading& reading) {
      return reading.requires_grad ? variant.run_tracked(reading) : variant.run(reading);
    };
    const Py_ssize_t count = PyVectorcall_NARGS(flagged_count);
    if (keywords == nullptr && count == function.plain_count) [[likely]] {
      return function.variants->with_fitting(std::span(arguments, count), run).release().ptr();
    }
    const nb::object bound =
        checked(PyObject_Vectorcall(function.binder, arguments, flagged_count, keywords));
    return use_bound(function, bound, run).release().ptr();
  });
}

nb::object use_unbound(nb::handle self, const nb::args& args, const nb::kwargs& kwargs,
                       Variants::Use use) {
  const Function& function = checked_function_of(self);
  return use_bound(function, checked(PyObject_Call(function.binder, args.ptr(), kwargs.ptr())),
                   use);
}

nb::object compile(nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
  use_unbound(self, args, kwargs, [](Variant& variant, Reading& reading) {
    variant.compile(reading);
    return nb::none();
  });
  return nb::borrow(self);
}

nb::object return_shape(nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
  return use_unbound(self, args, kwargs, [](Variant& variant, Reading& reading) {
    return variant.return_shape(reading);
  });
}

nb::object make_native(nb::handle definition, nb::handle binder, Py_ssize_t plain_count, int target,
                       bool symbolic_shapes, bool fp_contract, bool approximate_math) {
  const auto chosen = static_cast<native::Target>(target);
  const bool optimizes = chosen != native::Target::None;
  auto variants = std::make_unique<Variants>(
      definition,
      frontend::numpy::Settings{.fuses = optimizes,
                                .speculates = optimizes,
                                .has_symbolic_shapes = symbolic_shapes,
                                .targets_gpu = chosen == native::Target::Cuda,
                                .contracts = fp_contract,
                                .approximates = approximate_math},
      chosen);
  nb::object self = checked(function_type->tp_alloc(function_type, 0));
  Function& function = function_of(self.ptr());
  function.entry = call;
  function.definition = definition.inc_ref().ptr();
  function.binder = binder.inc_ref().ptr();
  function.plain_count = plain_count;
  function.variants = variants.release();
  return self;
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Function& function = function_of(self);
  if (const int result = function.traverse(visit, arg)) return result;
  Py_VISIT(function.binder);
  return function.variants->traverse(visit, arg);
}

int clear(PyObject* self) {
  function_of(self).variants->clear();
  Py_CLEAR(function_of(self).attributes);
  return 0;
}

void destroy(PyObject* self) {
  function_of(self).destroy([](PyObject* dying) {
    delete function_of(dying).variants;
    Py_DECREF(function_of(dying).binder);
  });
}

PyObject* bind_to_instance(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  if (instance == nullptr || instance == Py_None) return Py_NewRef(self);
  return PyMethod_New(self, instance);
}

std::string report(nb::handle self) {
  std::string text = checked_function_of(self).variants->report();
  if (!text.empty()) return text;
  return fmt::format("{}: nothing is compiled; a native function compiles when it is called\n",
                     checked_function_of(self).qualified_name());
}

}  // namespace

void bind_native(nb::module_& module) {
  using namespace nb::literals;
  native::import_numpy_objects();
  frontend::numpy::bind_dialect(module);
  function_type = make_callable_type("lanewise._core.NativeFunction", sizeof(Function),
                                     {destroy, traverse, clear, bind_to_instance});
  define_method(function_type, "compile", compile,
                "Compile for these arguments without running, and return the function.");
  define_method(function_type, "get_return_shape", return_shape,
                "Return the shapes of the results for these arguments, without running.");
  define_method(function_type, "report", report,
                "Describe what was fused, vectorised, threaded or sent to BLAS, and why not.");
  define_method(
      function_type, "_specialization_count",
      [](nb::handle self) { return checked_function_of(self).variants->size(); },
      "How many translations are cached.");
  define_method(
      function_type, "__repr__",
      [](nb::handle self) {
        return fmt::format("<native function {}>", checked_function_of(self).qualified_name());
      },
      "");
  publish(function_type, module);
  module.def("make_native", make_native, "definition"_a, "binder"_a, "plain_count"_a, "target"_a,
             "symbolic_shapes"_a, "fp_contract"_a, "approximate_math"_a);
}

}  // namespace lanewise::python
