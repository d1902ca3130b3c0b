// The unified address space. Addresses come from one inaccessible reservation and are never used
// twice, so a host access to device memory faults and a stale pointer is always recognised. The
// bytes of device memory live elsewhere; pinned and managed memory is mapped in place.

#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

namespace cuda_sim {

/// What memory holds before it is written: as a float it is huge, as an index far out of range.
constexpr std::byte kGarbage{0x7B};

struct Pool;

struct Allocation {
  enum class Kind : uint8_t { Device, Managed, Pinned, Registered };
  /// Stream-ordered memory is Promised until its stream reaches the allocation.
  enum class State : uint8_t { Promised, Live, Freed };

  uint64_t address = 0;
  uint64_t size = 0;
  Kind kind = Kind::Device;
  State state = State::Live;
  int device = 0;
  bool constant = false;  ///< A module's `.const` variable.
  bool owned = false;     ///< The user has allocated it and has not yet asked to free it.
  Pool* pool = nullptr;
  std::vector<std::byte> storage;

  bool on_host() const { return kind == Kind::Pinned || kind == Kind::Registered; }
  bool holds(uint64_t start, uint64_t count) const {
    return start - address <= size && count <= size - (start - address);
  }
  std::byte* bytes();
};

class Memory {
 public:
  Memory();

  Allocation& allocate(Allocation::Kind kind, uint64_t size, int device);
  Allocation& register_host(uint64_t address, uint64_t size, int device);
  void free(Allocation& allocation);

  /// The allocation around `address` in any state, or null.
  Allocation* find(uint64_t address);
  /// The live allocation that holds the whole range. Throws an illegal-address error otherwise.
  Allocation& access(uint64_t address, uint64_t size);
  std::byte* bytes(uint64_t address, uint64_t size);
  bool is_reserved(uint64_t address) const { return address - start_ < end_ - start_; }
  std::vector<Allocation*> owned_by(int device);

 private:
  uint64_t start_ = 0;
  uint64_t next_ = 0;
  uint64_t end_ = 0;
  std::map<uint64_t, Allocation> allocations_;
  std::deque<uint64_t> freed_;  ///< Remembered for a while, to explain a use after free.
};

}  // namespace cuda_sim
