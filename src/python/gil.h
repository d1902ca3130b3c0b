#pragma once

#include <Python.h>
#include <unistd.h>

namespace lanewise::python {

/// Gives up the GIL when told to, and takes it back at the end of its scope.
class GilRelease {
 public:
  GilRelease() = default;
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() {
    if (thread_ != nullptr) reacquire(thread_);
  }

  void release() noexcept { thread_ = PyEval_SaveThread(); }

 private:
  /// During finalisation, Python before 3.14 ends a daemon thread that asks for the GIL by
  /// unwinding it, which would abort the process at a destructor. Later versions park the thread.
  [[gnu::noinline]] static void reacquire(PyThreadState* thread) noexcept {
    try {
      PyEval_RestoreThread(thread);
    } catch (...) {
      for (;;) pause();
    }
  }

  PyThreadState* thread_ = nullptr;
};

template <typename Work>
void without_gil(const Work& work) {
  GilRelease gil;
  gil.release();
  work();
}

}  // namespace lanewise::python
