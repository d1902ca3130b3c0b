#pragma once

#include <nanobind/nanobind.h>

#include "compiler/executable.h"
#include "python/gil.h"
#include "python/interrupts.h"

namespace lanewise::python {

/// A `runtime::Launch` that lets other Python threads run, and Ctrl-C in, once the work proves
/// long.
template <typename Base>
class PythonLaunch final : public Base {
 public:
  using Base::Base;

  /// `work` may lose the GIL at any point, and has it back afterwards.
  template <typename Work>
  void run(const Work& work) {
    GilRelease gil;
    InterruptWatch interrupts;
    gil_ = &gil;
    interrupts_ = &interrupts;
    work();
    gil_ = nullptr;
    interrupts_ = nullptr;
  }

  /// Call this within `run`.
  void start(const compiler::Executable& executable, const Word* arguments, Word* results) {
    if (!executable.is_brief) this->expect_long_work();
    executable.run(arguments, results, *this);
  }

 private:
  void on_long_work() noexcept override {
    interrupts_->start(this->cancelled);
    gil_->release();
  }

  GilRelease* gil_ = nullptr;
  InterruptWatch* interrupts_ = nullptr;
};

/// For a launch that was cancelled with no error of its own.
[[noreturn]] inline void raise_interruption() {
  if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
  throw nanobind::python_error();
}

}  // namespace lanewise::python
