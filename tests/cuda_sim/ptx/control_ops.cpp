// Branches, calls and the ends of threads.

#include <algorithm>
#include <cstring>

#include "cuda_sim/ptx/grid.h"
#include "cuda_sim/ptx/statement.h"

namespace cuda_sim::ptx {
namespace {

void branch(Statement& s) {
  s.take("uni");
  s.label = s.operand().label;
  s.require(!s.label.empty());
  s.instruction.run = [](const Instruction* i, Thread&) {
    return i + static_cast<int64_t>(i->in[0].constant);
  };
}

void indexed_branch(Statement& s) {
  s.take("uni");
  s.require(s.take("idx"));
  s.input(kU32);
  s.input(kU32);
  s.instruction.run = [](const Instruction* i, Thread& t) {
    const uint32_t index = t.read<uint32_t>(i->in[0]);
    if (index >= i->in[1].constant) fail(CUDA_ERROR_INVALID_PC, "brx.idx has no target {}", index);
    return i + 1 + index;
  };
}

const CallSite& site_of(const Instruction* call) {
  return *reinterpret_cast<const CallSite*>(call->in[1].constant);
}

void copy_slots(const std::byte* source, const std::vector<Slot>& from, std::byte* target,
                const std::vector<Slot>& to) {
  for (size_t n = 0; n < from.size(); ++n) {
    std::memcpy(target + to[n].offset, source + from[n].offset, from[n].size);
  }
}

const Instruction* run_call(const Instruction* i, Thread& t) {
  const std::deque<Function>& functions = t.grid->launch.program->functions;
  const uint64_t index = t.read(i->in[0]) - kCodeWindow;
  if (index >= functions.size() || functions[index].code.empty() || functions[index].is_kernel) {
    fail(CUDA_ERROR_INVALID_PC, "a call of {:#x}, which is no function", t.read(i->in[0]));
  }
  const Function& callee = functions[index];
  const CallSite& site = site_of(i);
  if (!std::ranges::equal(site.arguments, callee.parameters, {}, &Slot::size, &Slot::size) ||
      !std::ranges::equal(site.results, callee.results, {}, &Slot::size, &Slot::size)) {
    fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, "a call does not match the parameters of {}", callee.name);
  }
  const uint32_t caller = t.frames.back().first_byte;
  std::byte* frame = t.enter(callee, i);
  copy_slots(t.local.data() + caller, site.arguments, frame, callee.parameters);
  return callee.code.data();
}

const Instruction* run_exit(const Instruction* i, Thread& t) {
  return t.pause(i, Thread::State::Exited);
}

const Instruction* run_return(const Instruction* /*i*/, Thread& t) {
  const Frame frame = t.frames.back();
  std::byte* caller = t.local.data() + t.frames[t.frames.size() - 2].first_byte;
  copy_slots(t.frame_bytes(), frame.function->results, caller, site_of(frame.call).results);
  t.leave();
  return frame.call + 1;
}

std::vector<Slot> take_slots(Statement& s) {
  std::vector<Slot> slots;
  if (!s.has_operand() || s.peek().kind != Argument::Kind::List) return slots;
  for (const Argument& variable : s.operand().elements) {
    s.require(variable.operand.reg == kFrameRegister);
    slots.push_back({static_cast<uint32_t>(variable.operand.constant), variable.size});
  }
  return slots;
}

void call(Statement& s) {
  s.take("uni");
  CallSite& site = s.function.calls.emplace_back();
  site.results = take_slots(s);
  const bool indirect = s.peek().kind == Argument::Kind::Register;
  s.input(kU64);
  site.arguments = take_slots(s);
  if (indirect) s.operand();  // The prototype adds nothing to the sizes in the call site.
  s.instruction.in[1].constant = reinterpret_cast<uint64_t>(&site);
  s.instruction.run = run_call;
}

void leave(Statement& s) {
  s.take("uni");
  s.instruction.run = s.opcode == "exit" || s.function.is_kernel ? run_exit : run_return;
}

void trap(Statement& s) {
  s.instruction.run = [](const Instruction*, Thread&) -> const Instruction* {
    fail(CUDA_ERROR_LAUNCH_FAILED, "trap");
  };
}

void sleep(Statement& s) {
  s.require(s.take("u32"));
  s.input(kU32);
  s.instruction.run = [](const Instruction* i, Thread& t) { return t.pause(i + 1); };
}

}  // namespace

Decoders control_decoders() {
  return {{"bra", branch}, {"brx", indexed_branch}, {"call", call},      {"ret", leave},
          {"exit", leave}, {"trap", trap},          {"nanosleep", sleep}};
}

}  // namespace cuda_sim::ptx
