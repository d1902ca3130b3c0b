// Loads, stores and atomics. Memory is sequentially consistent here, so orderings, scopes and
// cache hints are accepted and change nothing.

#include <algorithm>
#include <cstring>

#include "cuda_sim/ptx/floats.h"
#include "cuda_sim/ptx/lift.h"

namespace cuda_sim::ptx {
namespace {

Space take_space(Statement& s) {
  if (s.take_any({"global", "const"})) return Space::Global;
  if (s.take_any({"shared", "shared::cta"})) return Space::Shared;
  if (s.take_any({"local", "param", "param::entry", "param::func"})) return Space::Local;
  return Space::Generic;
}

void take_access(Statement& s) {
  s.take_any({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel"});
  s.take_any({"cta", "cluster", "gpu", "sys"});
  s.mode.space = take_space(s);
  s.mode.count = s.take("v4") ? 4 : s.take("v2") ? 2 : 1;
  s.mode.type = s.take_type();
  s.require(s.mode.type != kPredicate && s.mode.type.size() * s.mode.count <= 16);
}

void take_cache_hints(Statement& s) {
  s.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  s.take_any({"L1::evict_normal", "L1::evict_first", "L1::evict_last", "L1::no_allocate"});
  s.take_any({"L2::64B", "L2::128B", "L2::256B"});
}

/// Lets a 128-bit access treat its registers as the vectors of two that they are.
void split_128_bits(Statement& s) {
  if (s.mode.type.bits != 128) return;
  Instruction& i = s.instruction;
  s.mode.type.bits = 64;
  s.mode.count = 2;
  if (i.out[0] != kSinkRegister) i.out[1] = i.out[0] + 1;
  i.in = {i.in[0], i.in[1], {i.in[1].reg + 1}, i.in[2], {i.in[2].reg + 1}};
}

template <class T>
const Instruction* load(const Instruction* i, Thread& t) {
  Space space = i->mode.space;
  const Access access = i->mode.flag ? Access::ReadOnly : Access::Read;
  const std::byte* bytes = t.locate(i, space, t.read(i->in[0]), sizeof(T) * i->mode.count, access);
  for (unsigned n = 0; n < i->mode.count; ++n) {
    T value;
    std::memcpy(&value, bytes + n * sizeof(T), sizeof(T));
    t.write(i->out[n], value);
  }
  return space == Space::Local || access == Access::ReadOnly ? i + 1 : t.pause(i + 1);
}

template <class T>
const Instruction* store(const Instruction* i, Thread& t) {
  Space space = i->mode.space;
  std::byte* bytes = t.locate(i, space, t.read(i->in[0]), sizeof(T) * i->mode.count, Access::Write);
  for (unsigned n = 0; n < i->mode.count; ++n) {
    const T value = t.read<T>(i->in[n + 1]);
    std::memcpy(bytes + n * sizeof(T), &value, sizeof(T));
  }
  return i + 1;
}

void decode_load(Statement& s) {
  constexpr Handler kUnsigned[] = {load<uint8_t>, load<uint16_t>, load<uint32_t>, load<uint64_t>};
  constexpr Handler kSigned[] = {load<int8_t>, load<int16_t>, load<int32_t>, load<uint64_t>};
  take_access(s);
  take_cache_hints(s);
  s.mode.flag = s.take("nc") || s.opcode == "ldu";
  s.result(s.mode.count);
  s.address();
  split_128_bits(s);
  const Type type = s.mode.type;
  s.instruction.run =
      (type.kind == Type::Signed ? kSigned : kUnsigned)[std::countr_zero(type.size())];
}

void decode_store(Statement& s) {
  constexpr Handler kStores[] = {store<uint8_t>, store<uint16_t>, store<uint32_t>, store<uint64_t>};
  take_access(s);
  take_cache_hints(s);
  s.address();
  s.input(s.mode.type, s.mode.count);
  split_128_bits(s);
  s.instruction.run = kStores[std::countr_zero(s.mode.type.size())];
}

enum Update : uint8_t {
  Add,
  Min,
  Max,
  And,
  Or,
  Xor,
  Increment,
  Decrement,
  Exchange,
  CompareAndSwap
};

uint64_t add_floats(Type type, Space space, uint64_t a, uint64_t b) {
  if (type == kF64) return to_bits(from_bits<double>(a) + from_bits<double>(b));
  if (type == kF32) {
    // In global memory, and only there, this flushes subnormals.
    const bool ftz = space == Space::Global;
    const float sum = decode_float(a, type, ftz) + decode_float(b, type, ftz);
    return to_bits(ftz && std::fpclassify(sum) == FP_SUBNORMAL ? std::copysign(0.0F, sum) : sum);
  }
  uint64_t sums = 0;
  for (unsigned shift = 0; shift < type.size() * 8; shift += type.bits) {
    sums |= encode_float(decode_float(a >> shift, type) + decode_float(b >> shift, type), type)
            << shift;
  }
  return sums;
}

uint64_t updated(const Mode& m, Space space, uint64_t old, uint64_t value) {
  old = extend(old, m.type);
  value = extend(value, m.type);
  const bool less = m.type.kind == Type::Signed ? int64_t(value) < int64_t(old) : value < old;
  switch (static_cast<Update>(m.variant)) {
    case Add:
      return m.type.is_float() ? add_floats(m.type, space, old, value) : old + value;
    case Min:
      return less ? value : old;
    case Max:
      return less ? old : value;
    case And:
      return old & value;
    case Or:
      return old | value;
    case Xor:
      return old ^ value;
    case Increment:
      return old >= value ? 0 : old + 1;
    case Decrement:
      return old == 0 || old > value ? value : old - 1;
    case Exchange:
    case CompareAndSwap:
      break;
  }
  return value;
}

const Instruction* atomic(const Instruction* i, Thread& t) {
  const Mode& m = i->mode;
  const unsigned size = m.type.size();
  Space space = m.space;
  std::byte* bytes = t.locate(i, space, t.read(i->in[0]), size * m.count, Access::Atomic);
  const bool compares = m.variant == CompareAndSwap;
  std::array<uint64_t, 4> old{};
  bool stores = true;
  for (unsigned n = 0; n < m.count; ++n) {
    std::memcpy(&old[n], bytes + n * size, size);
    if (compares && old[n] != extend(t.read(i->in[1 + n]), m.type)) stores = false;
  }
  for (unsigned n = 0; stores && n < m.count; ++n) {
    const uint64_t value = updated(m, space, old[n], t.read(i->in[1 + n + compares * m.count]));
    std::memcpy(bytes + n * size, &value, size);
  }
  for (unsigned n = 0; n < m.count; ++n) t.write(i->out[n], old[n]);
  return t.pause(i + 1);
}

void decode_atomic(Statement& s) {
  Mode& m = s.mode;
  take_access(s);
  m.variant = s.take_one({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"});
  if (m.type.is_float()) {
    s.require(m.variant == Add && s.take("noftz") == (m.type.bits == 16));
  } else {
    s.require(m.count == 1 && m.type.bits >= (m.variant == CompareAndSwap ? 16 : 32));
    s.require(m.type.bits < 128 || m.variant >= Exchange);
  }
  if (m.type.kind == Type::BFloat || m.count > 1 || m.type.bits == 128) s.require_target(90);
  if (s.opcode == "atom") s.result(m.count);
  s.address();
  s.input(m.type, m.count);
  if (m.variant == CompareAndSwap) s.input(m.type);
  split_128_bits(s);
  s.instruction.run = atomic;
}

uint64_t window_of(Space space) { return space == Space::Shared ? kSharedWindow : kLocalWindow; }

void convert_address(Statement& s) {
  const bool to_space = s.take("to");
  s.mode.space = take_space(s);
  s.require(s.mode.space != Space::Generic && s.take("u64"));
  if (s.mode.space == Space::Global) return s.define(lift([](uint64_t a) { return a; }), {kU64});
  // An address from another space becomes one that faults.
  const auto narrow = [](const Mode& m, uint64_t a) -> uint32_t {
    return a >> 32 << 32 == window_of(m.space) ? a : 0xFFFF'0000;
  };
  const auto widen = [](const Mode& m, uint32_t a) { return window_of(m.space) + a; };
  s.define(to_space ? lift(narrow) : lift(widen), {kU64});
}

void is_in_space(Statement& s) {
  s.mode.space = take_space(s);
  s.require(s.mode.space != Space::Generic);
  const auto test = [](const Mode& m, uint64_t a) {
    return m.space == Space::Global ? a < kSharedWindow : a >> 32 << 32 == window_of(m.space);
  };
  s.define(lift(test), {kU64});
}

const Instruction* proceed(const Instruction* i, Thread& /*t*/) { return i + 1; }

void fence(Statement& s) {
  s.take_any({"sc", "acq_rel", "acquire", "release"});
  s.take_one({"cta", "cluster", "gpu", "gl", "sys"});
  s.instruction.run = proceed;
}

void prefetch(Statement& s) {
  take_space(s);
  s.take_one({"L1", "L2"});
  s.address();
  s.instruction.run = proceed;
}

}  // namespace

Decoders memory_decoders() {
  return {
      {"ld", decode_load},       {"ldu", decode_load},   {"st", decode_store},
      {"atom", decode_atomic},   {"red", decode_atomic}, {"cvta", convert_address},
      {"isspacep", is_in_space}, {"fence", fence},       {"membar", fence},
      {"prefetch", prefetch},
  };
}

}  // namespace cuda_sim::ptx
