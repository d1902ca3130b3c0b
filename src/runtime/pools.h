// The pools of pointer nodes, as far as the runtime has to know them. A pool reserves far more than
// it uses, and only its ledger says how much that is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "runtime/buffer.h"

namespace lanewise::runtime {

struct Pool {
  std::byte* start;
  std::size_t slot_bytes;
  std::int64_t* highest_slot;  ///< That was ever taken. Kernels raise it as they run.

  /// Everything from here on is zero.
  [[nodiscard]] std::byte* used_end() const;
};

/// Returns the same host memory as a buffer that `find_pool` knows for as long as it lives. The
/// number of the highest slot lies `counter` bytes into the ledger.
std::shared_ptr<Buffer> make_pool(std::shared_ptr<Buffer> memory, std::size_t slot_bytes,
                                  std::shared_ptr<Buffer> ledger, std::size_t counter);

/// The pool in which an address lies.
std::optional<Pool> find_pool(const void* address);

}  // namespace lanewise::runtime
