// Instructions at which threads meet. A thread only notes its arrival; the grid completes the
// instruction once everyone is there.

#include <algorithm>

#include "cuda_sim/ptx/grid.h"
#include "cuda_sim/ptx/statement.h"

namespace cuda_sim::ptx {
namespace {

/// What a shuffle reads from a lane that takes no part.
constexpr uint64_t kUndefined = 0x0101'0101 * static_cast<uint64_t>(kGarbage);

/// `count` is the position of the mask among the inputs.
const Instruction* arrive(const Instruction* i, Thread& t) {
  t.members = t.read<uint32_t>(i->in[i->mode.count]);
  if (!(t.members >> t.lane() & 1)) {
    fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, "lane {} is not in its mask {:#x}", t.lane(), t.members);
  }
  return t.pause(i, Thread::State::AtCollective);
}

void define(Statement& s, Collective collective, std::initializer_list<Type> inputs) {
  s.require(s.take("sync"));
  s.define(arrive, inputs);
  s.input(kU32);
  s.mode.count = inputs.size();
  s.instruction.collective = collective;
}

/// The first inputs of all members, which are read before any result is written.
std::array<uint64_t, kWarpSize> gather(const Thread* lanes, uint32_t members) {
  std::array<uint64_t, kWarpSize> values;
  values.fill(kUndefined);
  for_each_lane(members, [&](uint32_t n) {
    values[n] = extend(lanes[n].read(lanes[n].pc->in[0]), lanes[n].pc->mode.type);
  });
  return values;
}

void run_shuffle(Thread* lanes, uint32_t members) {
  const std::array values = gather(lanes, members);
  for_each_lane(members, [&](int lane) {
    Thread& t = lanes[lane];
    const Instruction& i = *t.pc;
    const int b = t.read(i.in[1]) & 31;
    const int clamp = t.read(i.in[2]) & 31;
    const int segment = t.read(i.in[2]) >> 8 & 31;
    const int bound = (lane & segment) | (clamp & ~segment);
    const int sources[] = {lane - b, lane + b, lane ^ b, (lane & segment) | (b & ~segment)};
    const int source = sources[i.mode.variant];
    const bool valid = i.mode.variant == 0 ? source >= bound : source <= bound;
    t.write(i.out[0], values[valid ? source : lane]);
    t.write(i.out[1], valid);
  });
}

void shuffle(Statement& s) {
  s.mode.variant = s.take_one({"up", "down", "bfly", "idx"});
  s.mode.type = kU32;
  s.require(s.take("b32"));
  define(s, run_shuffle, {kU32, kU32, kU32});
}

uint32_t lanes_with(const std::array<uint64_t, kWarpSize>& values, uint32_t members,
                    uint64_t value) {
  uint32_t found = 0;
  for_each_lane(members, [&](uint32_t n) { found |= uint32_t{values[n] == value} << n; });
  return found;
}

void run_vote(Thread* lanes, uint32_t members) {
  const uint32_t ayes = lanes_with(gather(lanes, members), members, 1);
  const uint32_t results[] = {ayes == members, ayes != 0, ayes == members || ayes == 0, ayes};
  for_each_lane(members, [&](uint32_t n) {
    lanes[n].write(lanes[n].pc->out[0], results[lanes[n].pc->mode.variant]);
  });
}

void vote(Statement& s) {
  s.mode.variant = s.take_one({"all", "any", "uni", "ballot"});
  s.mode.type = kPredicate;
  s.require(s.take(s.mode.variant == 3 ? "b32" : "pred"));
  define(s, run_vote, {kPredicate});
}

void run_match(Thread* lanes, uint32_t members) {
  const std::array values = gather(lanes, members);
  for_each_lane(members, [&](uint32_t n) {
    const Instruction& i = *lanes[n].pc;
    const uint32_t same = lanes_with(values, members, values[n]);
    lanes[n].write(i.out[0], i.mode.flag && same != members ? 0 : same);
    lanes[n].write(i.out[1], same == members);
  });
}

void match(Statement& s) {
  s.mode.flag = s.take_one({"any", "all"});
  s.mode.type = s.take_type();
  s.require(s.mode.type.bits == 32 || s.mode.type.bits == 64);
  define(s, run_match, {s.mode.type});
}

void run_reduce(Thread* lanes, uint32_t members) {
  const std::array values = gather(lanes, members);
  const int first = std::countr_zero(members);
  auto total = static_cast<int64_t>(values[first]);
  for_each_lane(members & (members - 1), [&](uint32_t n) {
    const auto value = static_cast<int64_t>(values[n]);
    const int64_t results[] = {total + value, std::min(total, value), std::max(total, value),
                               total & value, total | value,          total ^ value};
    total = results[lanes[first].pc->mode.variant];
  });
  for_each_lane(members, [&](uint32_t n) { lanes[n].write(lanes[n].pc->out[0], total); });
}

void reduce(Statement& s) {
  s.require_target(80);
  s.mode.variant = s.take_one({"add", "min", "max", "and", "or", "xor"});
  s.mode.type = s.take_type();
  s.require(s.mode.type.is_integer() && s.mode.type.bits == 32);
  define(s, run_reduce, {s.mode.type});
}

/// The active lanes are those that arrive in the same round. PTX promises no more than that.
void active_mask(Statement& s) {
  s.require(s.take("b32"));
  s.result();
  s.instruction.run = [](const Instruction* i, Thread& t) {
    t.members = 0;
    return t.pause(i, Thread::State::AtCollective);
  };
  s.instruction.collective = [](Thread* lanes, uint32_t members) {
    for_each_lane(members, [&](uint32_t n) { lanes[n].write(lanes[n].pc->out[0], members); });
  };
}

/// The inputs are the barrier, the thread count and the vote. `flag` stands for .aligned.
template <bool waits>
const Instruction* reach_barrier(const Instruction* i, Thread& t) {
  Block& block = *t.block;
  const uint32_t id = t.read<uint32_t>(i->in[0]);
  if (id >= block.barriers.size()) fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, "no barrier {}", id);
  Barrier& barrier = block.barriers[id];
  ++barrier.arrived;
  barrier.expected = t.read<uint32_t>(i->in[1]);
  barrier.votes += t.read<bool>(i->in[2]);
  block.waiting |= 1U << id;
  if (!waits) return t.pause(i + 1);
  const Instruction*& aligned = block.warps[t.index / kWarpSize].aligned_barrier;
  if (aligned && aligned != i) {
    fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, "divergent barrier: part of the warp waits at line {}",
         aligned->line);
  }
  if (i->mode.flag) aligned = i;
  return t.pause(i, Thread::State::AtBarrier);
}

void barrier(Statement& s) {
  Instruction& i = s.instruction;
  if (s.take("warp")) {
    s.require(s.take("sync"));
    s.input(kU32);
    s.mode.count = 0;
    i.run = arrive;
    i.collective = [](Thread*, uint32_t) {};
    return;
  }
  enum { Sync, Arrive, Reduce };
  s.take("cta");
  s.mode.flag = s.opcode == "bar" || s.take("aligned");
  const int kind = s.take_one({"sync", "arrive", "red"});
  if (kind == Reduce) {
    s.mode.variant = s.take_one({"popc", "and", "or"});
    s.require(s.take(s.mode.variant == 0 ? "u32" : "pred"));
    s.result();
  }
  s.input(kU32);
  if (s.has_operand() && (s.peek().kind != Argument::Kind::Register || s.peek().size != 0)) {
    s.input(kU32);
  }
  if (kind == Reduce) i.in[2] = s.operand().as(kPredicate);
  i.run = kind == Arrive ? reach_barrier<false> : reach_barrier<true>;
}

}  // namespace

Decoders warp_decoders() {
  return {{"shfl", shuffle}, {"vote", vote},       {"match", match},           {"redux", reduce},
          {"bar", barrier},  {"barrier", barrier}, {"activemask", active_mask}};
}

}  // namespace cuda_sim::ptx
