#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/type.h"
#include "python/signature.h"
#include "runtime/cuda/gpu.h"
#include "runtime/cuda/staging.h"

namespace lanewise::python {

/// An array that a call uses, and that is not on the session's device.
struct Visitor {
  runtime::Device* device;
  const ir::ArrayType* type;
  std::uint32_t first_word;  ///< In the argument block.
  bool is_written;
  std::string context;  ///< "argument 'x' of saxpy(): "
};

/// Brings a call's arrays within reach of the device that runs it:
///
///     data           CPU kernel               CUDA kernel
///     host, pinned   in place                 staged
///     same GPU       staged                   in place
///     managed        in place, after a wait   in place
///     another GPU    staged                   error
class Placement {
 public:
  /// Checks, and warns of staging if the kernel has not yet. Copies nothing.
  Placement(runtime::Device& target, std::span<const Visitor> visitors, const Word* block,
            const Signature& signature, bool is_captured);

  [[nodiscard]] bool has_copies() const { return !staged_.empty(); }
  /// Points the block at the copies. Neither of these needs the GIL.
  void copy_in(Word* block);
  void copy_back();

 private:
  struct Staged {
    Staged(const Visitor& visitor, const Word* block);

    const Visitor* visitor;
    std::vector<std::int64_t> extents;
    std::vector<std::int64_t> strides;
  };

  runtime::Device& target_;
  std::vector<Staged> staged_;
  std::optional<runtime::cuda::Staging> staging_;
};

}  // namespace lanewise::python
