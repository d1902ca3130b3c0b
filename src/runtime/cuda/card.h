#pragma once

#include <exception>
#include <string>

#include "runtime/cuda/driver.h"

namespace lanewise::runtime::cuda {

/// A GPU and its primary context, which PyTorch, CuPy and JAX use too. The context is never
/// released, so memory outlives any reset, ours or theirs.
class Card {
 public:
  explicit Card(int ordinal);

  /// Makes the context current on this thread, and then puts back the one that was. Meanwhile our
  /// calls do not spoil a graph that is being captured on some other stream.
  class Scope {
   public:
    explicit Scope(const Card& card);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Driver& driver_;
    int capture_mode_ = kRelaxedCapture;
  };

  /// For clean-up, which may come on any thread, after a `fork` or once the driver has shut down.
  /// A failure that matters is sticky, so the next ordinary call reports it.
  template <typename Work>
  void quietly(const Work& work) const noexcept {
    try {
      const Scope scope(*this);
      work();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] int attribute(int which) const;
  [[nodiscard]] std::string name() const;
  /// Such as 90, for sm_90.
  [[nodiscard]] int compute_capability() const;

 private:
  int ordinal_;
  int handle_ = 0;
  Context context_ = nullptr;
};

}  // namespace lanewise::runtime::cuda
