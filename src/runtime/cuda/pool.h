#pragma once

#include <cstddef>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/cuda/card.h"

namespace lanewise::runtime::cuda {

/// A card's memory, from a pool of the driver's. Allocating and freeing are queued on a stream like
/// any other work, so neither waits. Every call needs the card's `Scope`.
class Pool {
 public:
  explicit Pool(const Card& card);

  /// Uninitialised, and aligned to 256 bytes. Throws `OutOfMemory`.
  [[nodiscard]] std::byte* allocate(std::size_t bytes, Stream stream);
  void free(std::byte* data, Stream stream);

  /// Another library can see this block, and may have work queued on it, on streams that we do not
  /// know, when it is freed. It is then set aside until the whole card has drained.
  void mark_exported(std::byte* data, std::size_t bytes);
  /// Whether so much is set aside that a wait is worth it.
  [[nodiscard]] bool should_drain();
  /// Waits for the card, and frees the blocks that were set aside.
  void drain();

 private:
  int try_allocate(Address& address, std::size_t bytes, Stream stream);
  void give_back(std::byte* data, Stream stream);

  const Card& card_;
  PoolHandle handle_ = nullptr;  ///< Null on a card that has no pools, where freeing waits.
  std::mutex mutex_;
  std::unordered_map<std::byte*, std::size_t> exported_;
  std::vector<std::byte*> set_aside_;
  std::size_t bytes_set_aside_ = 0;
};

/// Memory for the work that is queued on one stream during its lifetime, within a `Scope`.
class Scratch {
 public:
  Scratch(Pool& pool, std::size_t bytes, Stream stream)
      : pool_(pool), stream_(stream), data_(pool.allocate(bytes, stream)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { pool_.free(data_, stream_); }

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  Pool& pool_;
  Stream stream_;
  std::byte* data_;
};

}  // namespace lanewise::runtime::cuda
