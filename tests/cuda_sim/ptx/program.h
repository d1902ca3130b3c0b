// PTX after parsing. Each instruction holds the function that executes it, so running one costs an
// indirect call and no decoding.

#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cuda_sim/memory.h"

namespace cuda_sim::ptx {

struct Function;
struct Instruction;
struct Thread;

struct Type {
  enum Kind : uint8_t { Bits, Unsigned, Signed, Float, BFloat, Predicate };

  Kind kind = Bits;
  uint8_t bits = 0;  ///< Of one lane.
  uint8_t lanes = 1;

  bool is_float() const { return kind == Float || kind == BFloat; }
  bool is_integer() const { return kind <= Signed; }
  unsigned size() const { return bits * lanes / 8; }
  bool operator==(const Type&) const = default;
};

constexpr Type kPredicate{Type::Predicate, 1};
constexpr Type kU32{Type::Unsigned, 32};
constexpr Type kU64{Type::Unsigned, 64};
constexpr Type kF32{Type::Float, 32};
constexpr Type kF64{Type::Float, 64};

/// Parameters are kept in local memory, and constants in global memory.
enum class Space : uint8_t { Generic, Global, Shared, Local };

/// Where shared and local memory and functions appear among generic addresses.
constexpr uint64_t kSharedWindow = 0xFFFF'1000'0000'0000;
constexpr uint64_t kLocalWindow = 0xFFFF'2000'0000'0000;
constexpr uint64_t kCodeWindow = 0xFFFF'3000'0000'0000;
/// The local address of a thread's first byte.
constexpr uint32_t kLocalStart = 1 << 24;
/// Each shared variable has a segment of addresses to itself, so an overrun hits no neighbour.
constexpr unsigned kSegmentBits = 18;
constexpr uint32_t kDynamicSegment = 1;

enum class Rounding : uint8_t { Nearest, Zero, Down, Up };

/// An instruction's modifiers.
struct Mode {
  Type type;
  Type source;
  Space space = Space::Generic;
  Rounding rounding = Rounding::Nearest;
  uint8_t count = 1;    ///< The length of a vector operand.
  uint8_t variant = 0;  ///< The meaning is the instruction's own.
  bool ftz : 1 = false;
  bool sat : 1 = false;
  bool relu : 1 = false;
  bool flag : 1 = false;  ///< The meaning is the instruction's own.
};

/// Every frame starts with these registers.
enum : uint32_t { kZeroRegister, kFrameRegister, kSinkRegister, kFirstRegister };

/// A register plus a constant. That covers immediates, addresses and, as only the lowest bit of a
/// predicate counts, negated predicates.
struct Operand {
  uint32_t reg = kZeroRegister;
  uint64_t constant = 0;
};

/// Returns the next instruction, or null after saving it in the thread, to give others a turn.
using Handler = const Instruction* (*)(const Instruction*, Thread&);
/// Executes an instruction at which the `members` of the warp that starts at `lanes` have met.
using Collective = void (*)(Thread* lanes, uint32_t members);

struct Instruction {
  Handler run = nullptr;
  Operand guard{.constant = 1};
  std::array<uint32_t, 4> out{kSinkRegister, kSinkRegister, kSinkRegister, kSinkRegister};
  std::array<Operand, 5> in;
  Mode mode;
  uint32_t line = 0;
  Collective collective = nullptr;
};

/// A part of a frame's local memory.
struct Slot {
  uint32_t offset = 0;
  uint32_t size = 0;
};

struct CallSite {
  std::vector<Slot> arguments;
  std::vector<Slot> results;
};

/// A register that is filled on entry, such as %tid.x.
struct SpecialRegister {
  uint32_t reg;
  uint32_t (*value)(const Thread&);
};

struct Function {
  std::string name;
  uint32_t index = 0;
  bool is_kernel = false;
  std::vector<Slot> parameters;
  std::vector<Slot> results;
  uint32_t parameter_size = 0;
  uint32_t frame_size = 0;
  uint32_t register_count = kFirstRegister;
  uint32_t max_threads = 1024;
  std::array<uint32_t, 3> required_block{};
  std::vector<SpecialRegister> specials;
  std::vector<Instruction> code;
  std::deque<CallSite> calls;
  std::set<uint32_t> shared_segments;
  std::set<uint32_t> callees;
};

struct Program {
  int target = 0;   ///< 90 for sm_90.
  int version = 0;  ///< 87 for 8.7.
  std::deque<Function> functions;
  std::vector<uint32_t> segment_sizes{0, 0};  ///< After the null and the dynamic segment.
  std::multimap<std::string, Allocation*> variables;
};

}  // namespace cuda_sim::ptx
