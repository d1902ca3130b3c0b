// Runs a kernel's threads in a fixed order that is legal on a GPU and unkind to races.
//
// A thread's turn ends after each load from memory that others can write, so every plain
// read-modify-write is interrupted, and a thread that spins lets the others run. Two blocks take
// turns, and within each, two warps run far ahead of the rest, as a missing barrier allows. Even
// blocks start from their last thread, and odd ones from their first.

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "cuda_sim/abi.h"
#include "cuda_sim/memory.h"
#include "cuda_sim/ptx/thread.h"

namespace cuda_sim::ptx {

using Dim3 = std::array<uint32_t, 3>;

inline uint64_t volume(const Dim3& shape) { return uint64_t{shape[0]} * shape[1] * shape[2]; }

inline Dim3 unflatten(uint64_t index, const Dim3& shape) {
  if (index < shape[0]) return {static_cast<uint32_t>(index), 0, 0};
  return {static_cast<uint32_t>(index % shape[0]),
          static_cast<uint32_t>(index / shape[0] % shape[1]),
          static_cast<uint32_t>(index / shape[0] / shape[1])};
}

/// Calls `visit` with the position of each set bit, from the lowest.
template <class Visit>
void for_each_lane(uint32_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<uint32_t>(std::countr_zero(mask)));
}

struct Launch {
  const Program* program;
  const Function* kernel;
  Dim3 grid;
  Dim3 block;
  uint32_t dynamic_shared;
  std::vector<std::byte> parameters;
  int device;
  /// The most blocks that the device holds at once. Only those can wait for each other.
  uint32_t resident_blocks;
};

struct Warp {
  uint32_t live = 0;
  uint32_t ready = 0;
  uint32_t at_collective = 0;
  const Instruction* aligned_barrier = nullptr;  ///< At which some of its threads wait.
};

struct Barrier {
  uint32_t arrived = 0;
  uint32_t expected = 0;  ///< Zero means every thread that has not exited.
  uint32_t votes = 0;
};

struct Block {
  std::byte* shared(uint32_t address, unsigned size);

  Grid* grid = nullptr;
  Dim3 position{};
  bool descending = false;
  uint32_t live = 0;
  uint32_t rounds = 0;
  uint32_t waiting = 0;  ///< A bit for each barrier at which threads have arrived.
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  std::array<Barrier, 16> barriers;
  std::vector<std::vector<std::byte>> segments;
};

class Grid {
 public:
  Grid(Launch description, Memory& memory);

  /// Runs about `budget` instructions. Returns whether the kernel has finished, and throws its
  /// fault.
  bool run(uint64_t budget);
  uint64_t executed() const { return executed_; }
  std::byte* global(const Instruction* instruction, uint64_t address, unsigned size, Access access);

  const Launch launch;

 private:
  /// An allocation that some instruction has used, and most likely uses again.
  struct Window {
    uint64_t address = 0;
    uint64_t size = 0;
    std::byte* bytes = nullptr;
    bool constant = false;
  };

  void start(Block& block);
  void run_round(Block& block);
  void run_warp(Block& block, uint32_t index);
  void complete_collectives(Block& block, uint32_t index);
  void release_barriers(Block& block);
  [[noreturn]] void blame(const Thread& thread, CUresult code, const std::string& message) const;

  Memory& memory_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::array<Window, 64> windows_;
  uint64_t started_ = 0;
  uint64_t executed_ = 0;
  uint64_t last_start_ = 0;  ///< The value of `executed_` when a block last started.
};

}  // namespace cuda_sim::ptx
