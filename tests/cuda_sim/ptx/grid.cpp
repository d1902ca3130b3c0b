#include "cuda_sim/ptx/grid.h"

#include <algorithm>
#include <cfenv>

#include "cuda_sim/error.h"

namespace cuda_sim::ptx {
namespace {

constexpr size_t kBlocksAtOnce = 2;
constexpr unsigned kWarpsAtOnce = 2;
/// After so many rounds other warps take the lead, in case the leaders wait for them.
constexpr unsigned kRoundsInLead = 64;
/// After so many instructions another block starts, in case the running ones wait for it.
constexpr uint64_t kPatience = 1 << 20;

/// Shields kernels from the host thread's rounding and flushing modes, and it from their flags.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_;
};

/// The lanes that execute a collective with `leader`, or none while some have yet to arrive.
uint32_t gathered(const Warp& warp, const Thread* lanes, const Thread& leader) {
  uint32_t present = 0;
  for_each_lane(warp.at_collective, [&](uint32_t lane) {
    const Thread& other = lanes[lane];
    const bool same = leader.members ? other.pc->collective == leader.pc->collective &&
                                           other.members == leader.members
                                     : other.pc == leader.pc;
    if (same) present |= 1U << lane;
  });
  return leader.members & warp.live & ~present ? 0 : present;
}

}  // namespace

std::byte* Block::shared(uint32_t address, unsigned size) {
  const uint32_t segment = address >> kSegmentBits;
  const uint32_t offset = address & ((1 << kSegmentBits) - 1);
  if (segment >= segments.size()) {
    fail(CUDA_ERROR_ILLEGAL_ADDRESS, "out of range: {:#x} is not in shared memory", address);
  }
  std::vector<std::byte>& bytes = segments[segment];
  if (bytes.empty()) {
    const Launch& launch = grid->launch;
    const bool dynamic = segment == kDynamicSegment;
    bytes.assign(dynamic ? launch.dynamic_shared : launch.program->segment_sizes[segment],
                 kGarbage);
  }
  if (offset + size > bytes.size()) {
    fail(CUDA_ERROR_ILLEGAL_ADDRESS, "out of range: {} bytes at offset {} of {} shared bytes", size,
         offset, bytes.size());
  }
  return bytes.data() + offset;
}

Grid::Grid(Launch description, Memory& memory) : launch(std::move(description)), memory_(memory) {}

std::byte* Grid::global(const Instruction* instruction, uint64_t address, unsigned size,
                        Access access) {
  Window& window =
      windows_[reinterpret_cast<uintptr_t>(instruction) / sizeof(Instruction) % windows_.size()];
  if (address - window.address >= window.size || address - window.address + size > window.size) {
    Allocation& allocation = memory_.access(address, size);
    if (allocation.kind == Allocation::Kind::Device && allocation.device != launch.device) {
      fail(CUDA_ERROR_ILLEGAL_ADDRESS, "{:#x} is memory of device {}", address, allocation.device);
    }
    window = {allocation.address, allocation.size, allocation.bytes(), allocation.constant};
  }
  if (window.constant && access >= Access::Write) {
    fail(CUDA_ERROR_ILLEGAL_ADDRESS, "a write to constant memory at {:#x}", address);
  }
  return window.bytes + (address - window.address);
}

bool Grid::run(uint64_t budget) {
  const DefaultFloatEnvironment environment;
  windows_ = {};  // Memory may have been freed since the last call.
  const uint64_t total = volume(launch.grid);
  for (const uint64_t end = executed_ + budget; executed_ < end;) {
    while (started_ < total &&
           (blocks_.size() < kBlocksAtOnce ||
            (executed_ - last_start_ > kPatience && blocks_.size() < launch.resident_blocks))) {
      start(*blocks_.emplace_back(std::make_unique<Block>()));
    }
    for (const std::unique_ptr<Block>& block : blocks_) {
      run_round(*block);
      if (block->live == 0 && started_ < total) start(*block);
    }
    std::erase_if(blocks_, [](const std::unique_ptr<Block>& block) { return block->live == 0; });
    if (blocks_.empty()) return true;
  }
  return false;
}

void Grid::start(Block& block) {
  block.grid = this;
  block.position = unflatten(started_, launch.grid);
  block.descending = started_++ % 2 == 0;
  block.live = volume(launch.block);
  block.rounds = block.waiting = 0;
  block.barriers = {};
  block.threads.resize(block.live);
  block.warps.assign((block.live + kWarpSize - 1) / kWarpSize, {});
  block.segments.assign(launch.program->segment_sizes.size(), {});
  for (uint32_t index = 0; index < block.live; ++index) {
    Thread& thread = block.threads[index];
    thread.index = index;
    thread.block = &block;
    thread.grid = this;
    thread.frames.clear();
    std::ranges::copy(launch.parameters, thread.enter(*launch.kernel, nullptr));
    thread.pause(launch.kernel->code.data());
    Warp& warp = block.warps[index / kWarpSize];
    warp.ready = warp.live |= 1U << thread.lane();
  }
  last_start_ = executed_;
}

void Grid::run_round(Block& block) {
  const uint32_t count = block.warps.size();
  const uint32_t leader = block.rounds++ / kRoundsInLead;
  unsigned chosen = 0;
  for (uint32_t i = 0; i < count && chosen < kWarpsAtOnce; ++i) {
    const uint32_t rank = (leader + i) % count;
    const uint32_t index = block.descending ? count - 1 - rank : rank;
    if (block.warps[index].ready == 0) continue;
    run_warp(block, index);
    ++chosen;
  }
  if (chosen == 0) {
    const auto waits = [](const Thread& thread) { return thread.state != Thread::State::Exited; };
    const Thread& first = *std::ranges::find_if(block.threads, waits);
    const Thread& other = *std::ranges::max_element(block.threads, {}, [&](const Thread& thread) {
      return waits(thread) + (waits(thread) && thread.pc != first.pc);
    });
    blame(first, CUDA_ERROR_LAUNCH_TIMEOUT,
          fmt::format("deadlock: all threads wait, thread {} at line {}", other.index,
                      other.pc->line));
  }
  release_barriers(block);
}

void Grid::run_warp(Block& block, uint32_t index) {
  Warp& warp = block.warps[index];
  for (uint32_t left = warp.ready; left != 0;) {
    const unsigned lane = block.descending ? std::bit_width(left) - 1 : std::countr_zero(left);
    const uint32_t bit = 1U << lane;
    left &= ~bit;
    Thread& thread = block.threads[index * kWarpSize + lane];
    try {
      executed_ += thread.take_turn();
    } catch (const Error& error) {
      blame(thread, error.code, error.message);
    }
    if (thread.state == Thread::State::Ready) continue;
    warp.ready &= ~bit;
    if (thread.state == Thread::State::AtCollective) warp.at_collective |= bit;
    if (thread.state == Thread::State::Exited) {
      warp.live &= ~bit;
      --block.live;
    }
  }
  complete_collectives(block, index);
}

void Grid::complete_collectives(Block& block, uint32_t index) {
  Warp& warp = block.warps[index];
  Thread* lanes = &block.threads[index * kWarpSize];
  for (uint32_t left = warp.at_collective; left != 0; left &= (left - 1) & warp.at_collective) {
    const Thread& leader = lanes[std::countr_zero(left)];
    const uint32_t members = gathered(warp, lanes, leader);
    if (members == 0) continue;
    leader.pc->collective(lanes, members);
    for_each_lane(members, [&](uint32_t lane) { lanes[lane].pause(lanes[lane].pc + 1); });
    warp.at_collective &= ~members;
    warp.ready |= members;
  }
}

void Grid::release_barriers(Block& block) {
  for_each_lane(block.waiting, [&](uint32_t id) {
    const Barrier barrier = block.barriers[id];
    if (barrier.arrived < (barrier.expected ? barrier.expected : block.live)) return;
    for (Thread& thread : block.threads) {
      if (thread.state != Thread::State::AtBarrier) continue;
      if (thread.read<uint32_t>(thread.pc->in[0]) != id) continue;
      const uint32_t reductions[] = {barrier.votes, barrier.votes == barrier.arrived,
                                     barrier.votes != 0};
      thread.write(thread.pc->out[0], reductions[thread.pc->mode.variant]);
      thread.pause(thread.pc + 1);
      Warp& warp = block.warps[thread.index / kWarpSize];
      warp.ready |= 1U << thread.lane();
      warp.aligned_barrier = nullptr;
    }
    block.barriers[id] = {};
    block.waiting &= ~(1U << id);
  });
}

void Grid::blame(const Thread& thread, CUresult code, const std::string& message) const {
  const Dim3& block = thread.block->position;
  fail(code, "{} (kernel {}, block {},{},{}, thread {}, PTX line {})", message, launch.kernel->name,
       block[0], block[1], block[2], thread.index, thread.pc->line);
}

}  // namespace cuda_sim::ptx
