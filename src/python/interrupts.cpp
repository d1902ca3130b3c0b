#include "python/interrupts.h"

#include <nanobind/nanobind.h>
#include <pthread.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace lanewise::python {
namespace {

namespace nb = nanobind;

using Handler = void (*)(int);

unsigned long main_thread = 0;
nb::handle get_python_handler;
nb::handle default_python_handler;

std::atomic<Handler> interpreter_handler = nullptr;
std::atomic<std::atomic<std::uint32_t>*> watched_flag = nullptr;
std::atomic<int> running_handlers = 0;

void on_interrupt(int signal) {
  interpreter_handler.load()(signal);
  ++running_handlers;
  if (std::atomic<std::uint32_t>* flag = watched_flag) *flag = 1;
  --running_handlers;
}

bool raises_keyboard_interrupt() {
  const nb::object handler =
      nb::steal(PyObject_CallFunction(get_python_handler.ptr(), "i", SIGINT));
  if (!handler) PyErr_Clear();
  return handler.is(default_python_handler);
}

bool install_handler() {
  struct sigaction action = {};
  sigaction(SIGINT, nullptr, &action);
  const Handler current = action.sa_handler;
  if (current == on_interrupt) return true;
  if ((action.sa_flags & SA_SIGINFO) != 0 || current == SIG_DFL || current == SIG_IGN) return false;
  // A handler that some library has put in front of ours would call us back for ever.
  if (interpreter_handler != nullptr && interpreter_handler != current) return false;
  if (!raises_keyboard_interrupt()) return false;
  interpreter_handler = current;
  action.sa_handler = on_interrupt;
  return sigaction(SIGINT, &action, nullptr) == 0;
}

/// Every call of `signal.signal` removes our handler, so a launch has to look. Looking is a system
/// call that costs several short launches, so those that follow one closely share its answer. If
/// the answer has gone stale, the worst is that one kernel cannot be interrupted.
bool is_handler_installed() {
  constexpr auto kAnswerLifetime = std::chrono::microseconds(50);
  static std::chrono::steady_clock::time_point expiry;
  static bool is_installed = false;
  if (const auto now = std::chrono::steady_clock::now(); now >= expiry) {
    is_installed = install_handler();
    expiry = now + kAnswerLifetime;
  }
  return is_installed;
}

void adopt_forked_child() {
  main_thread = PyThread_get_thread_ident();
  watched_flag = nullptr;
  running_handlers = 0;
}

}  // namespace

void InterruptWatch::initialize() {
  // Unlike those of `signal`, these are C functions, so asking runs no Python code.
  const nb::module_ signal = nb::module_::import_("_signal");
  get_python_handler = nb::getattr(signal, "getsignal").release();
  default_python_handler = nb::getattr(signal, "default_int_handler").release();
  main_thread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr, adopt_forked_child);
}

void InterruptWatch::start(std::atomic<std::uint32_t>& cancelled) noexcept {
  is_watching_ = PyThread_get_thread_ident() == main_thread && is_handler_installed();
  if (is_watching_) watched_flag.store(&cancelled, std::memory_order_release);
}

void InterruptWatch::stop() noexcept {
  watched_flag = nullptr;
  // A handler on another thread may still hold the flag, which is about to die.
  while (running_handlers != 0) std::this_thread::yield();
}

}  // namespace lanewise::python
