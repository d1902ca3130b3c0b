#pragma once

#include <atomic>
#include <cstdint>

namespace lanewise::python {

/// Lets Ctrl-C cancel a running kernel.
///
/// Python's own signal handler only sets a flag, which nothing looks at until the kernel returns.
/// So we put a handler in front of it that also sets the launch's cancel flag. We do that only
/// while SIGINT means `KeyboardInterrupt`: an application's own handler may choose to carry on, and
/// must not find a kernel half done.
class InterruptWatch {
 public:
  static void initialize();

  InterruptWatch() = default;
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch() {
    if (is_watching_) stop();
  }

  /// Needs the GIL. Does nothing off the main thread, which alone is interrupted.
  void start(std::atomic<std::uint32_t>& cancelled) noexcept;

 private:
  static void stop() noexcept;

  bool is_watching_ = false;
};

}  // namespace lanewise::python
