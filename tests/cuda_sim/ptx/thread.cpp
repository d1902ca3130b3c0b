#include "cuda_sim/ptx/thread.h"

#include "cuda_sim/error.h"
#include "cuda_sim/ptx/grid.h"

namespace cuda_sim::ptx {
namespace {

constexpr unsigned kTurnLength = 4096;
constexpr size_t kMaxCallDepth = 1024;
constexpr size_t kMaxLocalBytes = 512 << 10;
constexpr uint32_t kFrameAlignment = 64;
constexpr uint64_t kGarbageWord = 0x0101'0101'0101'0101 * static_cast<uint64_t>(kGarbage);

}  // namespace

unsigned Thread::take_turn() {
  const Instruction* next = pc;
  unsigned count = 0;
  try {
    while (count++ < kTurnLength) {
      next = read<bool>(next->guard) ? next->run(next, *this) : next + 1;
      if (!next) return count;
    }
  } catch (const Error&) {
    pc = next;
    throw;
  }
  pc = next;
  return count;
}

std::byte* Thread::enter(const Function& function, const Instruction* call) {
  Frame frame{&function, call, 0, 0};
  if (!frames.empty()) {
    const Frame& caller = frames.back();
    frame.first_register = caller.first_register + caller.function->register_count;
    frame.first_byte =
        (caller.first_byte + caller.function->frame_size + kFrameAlignment - 1) & -kFrameAlignment;
  }
  const size_t register_count = frame.first_register + function.register_count;
  const size_t byte_count = frame.first_byte + function.frame_size;
  if (frames.size() == kMaxCallDepth || byte_count > kMaxLocalBytes) {
    fail(CUDA_ERROR_HARDWARE_STACK_ERROR, "the stack overflows in a call of {}", function.name);
  }
  frames.push_back(frame);
  if (register_stack.size() < register_count) register_stack.resize(register_count, kGarbageWord);
  local.resize(byte_count, kGarbage);
  registers = &register_stack[frame.first_register];
  registers[kZeroRegister] = 0;
  registers[kFrameRegister] = kLocalStart + frame.first_byte;
  for (const SpecialRegister& special : function.specials) write(special.reg, special.value(*this));
  return frame_bytes();
}

void Thread::leave() {
  frames.pop_back();
  registers = &register_stack[frames.back().first_register];
  local.resize(frames.back().first_byte + frames.back().function->frame_size);
}

std::byte* Thread::locate(const Instruction* instruction, Space& space, uint64_t address,
                          unsigned size, Access access) {
  if (space == Space::Generic) {
    const uint64_t window = address >> 32 << 32;
    space = window == kSharedWindow  ? Space::Shared
            : window == kLocalWindow ? Space::Local
                                     : Space::Global;
  }
  if (address & (size - 1)) {
    fail(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned: {} bytes at {:#x}", size, address);
  }
  if (space == Space::Global) return grid->global(instruction, address, size, access);
  if (space == Space::Shared) return block->shared(address, size);
  if (access == Access::Atomic) {
    fail(CUDA_ERROR_INVALID_ADDRESS_SPACE, "an atomic operation on local memory");
  }
  const uint32_t offset = address - kLocalStart;
  if (uint64_t{offset} + size > local.size()) {
    fail(CUDA_ERROR_ILLEGAL_ADDRESS, "out of range: {} bytes at offset {} of {} local bytes", size,
         static_cast<int32_t>(offset), local.size());
  }
  return local.data() + offset;
}

}  // namespace cuda_sim::ptx
