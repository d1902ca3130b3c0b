// `_core.Kernel`.
#include <fmt/core.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <utility>

#include "python/autodiff/interception.h"
#include "python/bindings.h"
#include "python/callable.h"
#include "python/dispatcher.h"
#include "python/errors.h"
#include "python/session.h"
#include "runtime/task_log.h"

namespace lanewise::python {
namespace {

/// What a kernel has compiled in the running session.
class CompiledState final : SessionMember {
 public:
  std::shared_ptr<Dispatcher> dispatcher;

 private:
  std::shared_ptr<void> end(Session& /*session*/) override { return std::move(dispatcher); }

  std::shared_ptr<void> forget(const std::shared_ptr<runtime::Buffer>& buffer) override {
    if (!dispatcher) return nullptr;
    // A call that is under way in another thread may be using the memory.
    if (dispatcher.use_count() > 1) dispatcher->session().retired_buffers.push_back(buffer);
    return dispatcher->captures(*buffer) ? std::move(dispatcher) : nullptr;
  }
};

struct Kernel : Callable {
  CompiledState* state;
};

PyTypeObject* kernel_type = nullptr;
PyObject* observer = nullptr;

Kernel& kernel_of(PyObject* self) { return *reinterpret_cast<Kernel*>(self); }

Kernel& checked_kernel_of(nb::handle self) {
  if (!Py_IS_TYPE(self.ptr(), kernel_type)) throw Error(PyExc_TypeError, "expected a kernel");
  return kernel_of(self.ptr());
}

[[gnu::noinline]] void join_session(Kernel& kernel) {
  // Resolving annotations runs Python code, during which other threads may call or reset.
  while (!kernel.state->dispatcher) {
    auto dispatcher = std::make_shared<Dispatcher>(kernel.definition, Session::current());
    if (Session::current().get() == &dispatcher->session() && !kernel.state->dispatcher) {
      kernel.state->dispatcher = std::move(dispatcher);
    }
  }
}

/// Null unless the profiler is on.
PyObject* timer = nullptr;

void time_launches(const nb::object& function) {
  Py_XSETREF(timer, function.is_none() ? nullptr : function.inc_ref().ptr());
}

[[gnu::noinline]] PyObject* timed_call(nb::handle self, Dispatcher& dispatcher,
                                       PyObject* const* arguments, std::size_t count,
                                       PyObject* keywords) {
  const nb::object record = nb::borrow(timer);
  const std::size_t known = dispatcher.specialization_count();
  const runtime::TaskLog log;
  const auto start = std::chrono::steady_clock::now();
  nb::object result = dispatcher.call(arguments, count, keywords);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  nb::list tasks;
  for (const auto& [site, t] : log.tasks())
    tasks.append(nb::make_tuple(t.position.c_str(), t.count, t.total, t.min, t.max));
  record(self, taken.count(), dispatcher.specialization_count() > known, tasks);
  return result.release().ptr();
}

[[gnu::noinline]] void tell_observer(PyObject* self, PyObject* const* arguments,
                                     std::size_t flagged_count, PyObject* keywords) {
  const nb::object bound = checked(PyMethod_New(observer, self));
  checked(PyObject_Vectorcall(bound.ptr(), arguments, flagged_count, keywords));
}

PyObject* call(PyObject* self, PyObject* const* arguments, std::size_t flagged_count,
               PyObject* keywords) {
  return guard_slot<PyObject*>(nullptr, [&] {
    Kernel& kernel = kernel_of(self);
    if (observer != nullptr && !Interception::current()) [[unlikely]] {
      tell_observer(self, arguments, flagged_count, keywords);
    }
    if (!kernel.state->dispatcher) [[unlikely]] {
      // Under `arch=lw.python` nothing is compiled, so every call comes this way.
      const nb::object plain =
          nb::module_::import_("lanewise._runtime").attr("plain_kernel")(nb::handle(self));
      if (!plain.is_none())
        return PyObject_Vectorcall(plain.ptr(), arguments, flagged_count, keywords);
      join_session(kernel);
    }
    // This reference carries the code and the arrays' memory through a reset during the call.
    const std::shared_ptr<Dispatcher> dispatcher = kernel.state->dispatcher;
    if (timer != nullptr) [[unlikely]] {
      return timed_call(self, *dispatcher, arguments, PyVectorcall_NARGS(flagged_count), keywords);
    }
    return dispatcher->call(arguments, PyVectorcall_NARGS(flagged_count), keywords).release().ptr();
  });
}

nb::object make_kernel(nb::object definition) {
  auto state = std::make_unique<CompiledState>();
  nb::object self = checked(kernel_type->tp_alloc(kernel_type, 0));
  Kernel& kernel = kernel_of(self.ptr());
  kernel.entry = call;
  kernel.definition = definition.release().ptr();
  kernel.state = state.release();
  return self;
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Kernel& kernel = kernel_of(self);
  if (const int result = kernel.traverse(visit, arg)) return result;
  return kernel.state->dispatcher ? kernel.state->dispatcher->traverse(visit, arg) : 0;
}

/// The definition stays, so the kernel remains callable: its attributes break any cycle through it.
int clear(PyObject* self) {
  Kernel& kernel = kernel_of(self);
  const std::shared_ptr<Dispatcher> dropped = std::move(kernel.state->dispatcher);
  Py_CLEAR(kernel.attributes);
  return 0;
}

void destroy(PyObject* self) {
  kernel_of(self).destroy([](PyObject* dying) { delete kernel_of(dying).state; });
}

PyObject* bind_to_instance(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  if (instance == nullptr || instance == Py_None) return Py_NewRef(self);
  // Unlike a method object, this passes its instance to `grad` too. A plain call never gets here.
  return guard_slot<PyObject*>(nullptr, [&] {
    static PyObject* bound_kernel = nullptr;
    if (bound_kernel == nullptr) {
      bound_kernel =
          nb::getattr(nb::module_::import_("lanewise._kernel"), "BoundKernel").release().ptr();
    }
    return nb::handle(bound_kernel)(nb::handle(self), nb::handle(instance)).release().ptr();
  });
}

std::string report(nb::handle self) {
  const std::shared_ptr<Dispatcher>& dispatcher = checked_kernel_of(self).state->dispatcher;
  std::string text = dispatcher ? dispatcher->report() : "";
  if (!text.empty()) return text;
  return fmt::format("{}: nothing is compiled; a kernel compiles when it is called\n",
                     checked_kernel_of(self).qualified_name());
}

std::size_t specialization_count(nb::handle self) {
  const std::shared_ptr<Dispatcher>& dispatcher = checked_kernel_of(self).state->dispatcher;
  return dispatcher ? dispatcher->specialization_count() : 0;
}

nb::object paths_read(nb::handle self, const nb::args& arguments) {
  Kernel& kernel = checked_kernel_of(self);
  join_session(kernel);
  const std::shared_ptr<Dispatcher> dispatcher = kernel.state->dispatcher;
  return dispatcher->call(PySequence_Fast_ITEMS(arguments.ptr()), arguments.size(), nullptr,
                          Dispatcher::Purpose::ListPaths);
}

void observe_launches(const nb::object& function) {
  Py_XSETREF(observer, function.is_none() ? nullptr : function.inc_ref().ptr());
}

}  // namespace

void bind_kernel(nb::module_& module) {
  kernel_type = make_callable_type("lanewise._core.Kernel", sizeof(Kernel),
                                   {destroy, traverse, clear, bind_to_instance});
  define_method(kernel_type, "report", report,
                "Describe each compiled specialisation: the lanes chosen for its loops, and why.");
  define_method(kernel_type, "_specialization_count", specialization_count,
                "How many translations are cached.");
  define_method(
      kernel_type, "_paths_read", paths_read,
      "The parameters and members that a call would read, such as `a.b`. Launches nothing.");
  define_method(
      kernel_type, "__repr__",
      [](nb::handle self) {
        return fmt::format("<kernel {}>", checked_kernel_of(self).qualified_name());
      },
      "");
  publish(kernel_type, module);
  module.def(
      "observe_launches", observe_launches, nb::arg("function").none(),
      "Have `function(kernel, *args, **kwargs)` called ahead of each launch. None stops it.");
  module.def("make_kernel", make_kernel, nb::arg("definition"));
  module.def("time_launches", time_launches, nb::arg("function").none(),
             "Have `function(kernel, seconds, has_compiled, tasks)` called after each launch.");
}

}  // namespace lanewise::python
