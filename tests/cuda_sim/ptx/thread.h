#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "cuda_sim/ptx/program.h"

namespace cuda_sim::ptx {

struct Block;
class Grid;

constexpr uint32_t kWarpSize = 32;

enum class Access : uint8_t { Read, ReadOnly, Write, Atomic };

/// A register holds 64 bits, of which an instruction reads only as many as its type has.
template <class T>
T from_bits(uint64_t bits) {
  if constexpr (std::is_same_v<T, bool>) {
    return bits & 1;
  } else if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
uint64_t to_bits(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<uint32_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<uint64_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

/// The low bits of `bits` that make up a `type`, extended by its sign or by zeros.
inline uint64_t extend(uint64_t bits, Type type) {
  const unsigned spare = 64 - type.bits * type.lanes;
  if (type.kind == Type::Signed) return static_cast<int64_t>(bits << spare) >> spare;
  return bits << spare >> spare;
}

struct Frame {
  const Function* function;
  const Instruction* call;  ///< In the caller.
  uint32_t first_register;
  uint32_t first_byte;
};

struct Thread {
  enum class State : uint8_t { Ready, AtCollective, AtBarrier, Exited };

  template <class T = uint64_t>
  T read(const Operand& operand) const {
    return from_bits<T>(registers[operand.reg] + operand.constant);
  }
  template <class T>
  void write(uint32_t reg, T value) {
    registers[reg] = to_bits(value);
  }
  uint32_t lane() const { return index % kWarpSize; }
  /// Ends this turn. The next one starts at `next`.
  const Instruction* pause(const Instruction* next, State until = State::Ready) {
    pc = next;
    state = until;
    return nullptr;
  }

  /// Runs until the thread pauses or has had its share. Returns the number of instructions.
  unsigned take_turn();
  /// Pushes a frame and returns its local memory.
  std::byte* enter(const Function& function, const Instruction* call);
  void leave();
  std::byte* frame_bytes() { return local.data() + frames.back().first_byte; }
  /// Checks an access by `instruction` and finds its bytes. A generic `space` becomes the real one.
  std::byte* locate(const Instruction* instruction, Space& space, uint64_t address, unsigned size,
                    Access access);

  uint64_t* registers = nullptr;
  const Instruction* pc = nullptr;
  State state = State::Exited;
  bool carry = false;
  uint32_t index = 0;    ///< Within the block.
  uint32_t members = 0;  ///< The lanes that it waits for at a collective. None means any.
  Block* block = nullptr;
  Grid* grid = nullptr;
  std::vector<Frame> frames;
  std::vector<uint64_t> register_stack;
  std::vector<std::byte> local;
};

}  // namespace cuda_sim::ptx
