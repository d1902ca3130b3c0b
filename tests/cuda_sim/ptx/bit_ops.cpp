// Instructions that move, select and rearrange bits.

#include <algorithm>
#include <chrono>
#include <functional>

#include "cuda_sim/ptx/lift.h"

namespace cuda_sim::ptx {
namespace {

uint64_t low_bits(unsigned count) { return count >= 64 ? ~uint64_t{} : (uint64_t{1} << count) - 1; }

Type take_bits(Statement& s) {
  const Type type = s.mode.type = s.take_type();
  s.require(type == kPredicate || (type.kind == Type::Bits && type.bits >= 16 && type.bits <= 64));
  return type;
}

const Instruction* pack(const Instruction* i, Thread& t) {
  uint64_t packed = 0;
  for (unsigned n = 0; n < i->mode.count; ++n) {
    packed |= extend(t.read(i->in[n]), i->mode.source) << (n * i->mode.source.bits);
  }
  t.write(i->out[0], packed);
  return i + 1;
}

const Instruction* unpack(const Instruction* i, Thread& t) {
  const uint64_t packed = t.read(i->in[0]);
  for (unsigned n = 0; n < i->mode.count; ++n) {
    t.write(i->out[n], packed >> (n * i->mode.source.bits));
  }
  return i + 1;
}

const Instruction* move_two(const Instruction* i, Thread& t) {
  t.write(i->out[0], t.read(i->in[0]));
  t.write(i->out[1], t.read(i->in[1]));
  return i + 1;
}

/// A 128-bit register is two consecutive ones.
void move128(Statement& s) {
  Instruction& i = s.instruction;
  const bool to_halves = s.peek().kind == Argument::Kind::List;
  const bool from_halves = s.peek(1).kind == Argument::Kind::List;
  s.result(to_halves ? 2 : 1);
  s.input(from_halves ? kU64 : s.mode.type, from_halves ? 2 : 1);
  if (!to_halves) i.out[1] = i.out[0] + 1;
  if (!from_halves) i.in[1].reg = i.in[0].reg + 1;
  i.run = move_two;
}

void move(Statement& s) {
  const Type type = s.mode.type = s.take_type();
  if (type.bits == 128) return move128(s);
  const std::string_view name = s.peek(1).label;
  if (name == "%clock" || name == "%clock64" || name == "%globaltimer") {
    s.define(lift([] { return std::chrono::steady_clock::now().time_since_epoch().count(); }), {});
    s.operand();
    return;
  }
  const size_t results = std::max<size_t>(s.peek().elements.size(), 1);
  const size_t inputs = std::max<size_t>(s.peek(1).elements.size(), 1);
  s.require(results == 1 || inputs == 1);
  s.mode.count = results * inputs;
  if (s.mode.count == 1) return s.define(lift([](uint64_t a) { return a; }), {type});
  s.require(type.kind == Type::Bits && (s.mode.count == 2 || s.mode.count == 4));
  s.mode.source = {Type::Bits, static_cast<uint8_t>(type.bits / s.mode.count)};
  s.result(results);
  s.input(inputs > 1 ? s.mode.source : type, inputs);
  s.instruction.run = inputs > 1 ? pack : unpack;
}

void select(Statement& s) {
  const Type type = s.take_type();
  s.define(lift([](uint64_t a, uint64_t b, bool c) { return c ? a : b; }),
           {type, type, kPredicate});
}

void select_by_sign(Statement& s) {
  const Type type = s.take_type();
  const Type sign = s.take_type();
  s.require(sign.bits == 32);
  s.define(sign == kF32 ? lift([](uint64_t a, uint64_t b, float c) { return c >= 0 ? a : b; })
                        : lift([](uint64_t a, uint64_t b, int32_t c) { return c >= 0 ? a : b; }),
           {type, type, sign});
}

template <class F>
void logic(Statement& s) {
  const Type type = take_bits(s);
  s.define(lift([](uint64_t a, uint64_t b) { return F{}(a, b); }), {type, type});
}

void invert(Statement& s) {
  s.define(lift([](uint64_t a) { return ~a; }), {take_bits(s)});
}

void logical_not(Statement& s) {
  s.define(lift([](const Mode& m, uint64_t a) { return extend(a, m.type) == 0; }), {take_bits(s)});
}

void truth_table(Statement& s) {
  const auto look_up = [](uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
    uint32_t result = 0;
    for (int row = 0; row < 8; ++row) {
      if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    }
    return result;
  };
  s.require(s.take("b32"));
  s.define(lift(look_up), {kU32, kU32, kU32, kU32});
}

void shift_left(Statement& s) {
  s.define(lift([](uint64_t a, uint32_t n) { return n < 64 ? a << n : 0; }), {take_bits(s), kU32});
}

void shift_right(Statement& s) {
  const Handler handler = for_integer(s, []<class T>(T) {
    return lift([](T a, uint32_t n) -> T {
      constexpr uint32_t kTop = 8 * sizeof(T) - 1;
      return n <= kTop ? a >> n : a >> kTop >> 1;
    });
  });
  s.define(handler, {s.mode.type, kU32});
}

uint32_t limit(const Mode& m, uint32_t count) { return m.flag ? std::min(count, 32U) : count % 32; }

void take_limit(Statement& s) { s.mode.flag = s.take_one({"wrap", "clamp"}); }

void funnel_shift(Statement& s) {
  s.mode.variant = s.take_one({"r", "l"});
  take_limit(s);
  s.require(s.take("b32"));
  const auto shift = [](const Mode& m, uint32_t low, uint64_t high, uint32_t n) {
    return (high << 32 | low) >> (m.variant ? 32 - limit(m, n) : limit(m, n));
  };
  s.define(lift(shift), {kU32, kU32, kU32});
}

void bit_mask(Statement& s) {
  take_limit(s);
  s.require(s.take("b32"));
  s.define(lift([](const Mode& m, uint32_t start, uint32_t count) {
             return low_bits(limit(m, count)) << limit(m, start);
           }),
           {kU32, kU32});
}

void extend_low_bits(Statement& s) {
  take_limit(s);
  s.mode.type = s.take_type();
  s.require(s.mode.type.bits == 32);
  s.define(lift([](const Mode& m, uint32_t a, uint32_t count) {
             const uint8_t bits = limit(m, count);
             return bits ? extend(a, {m.type.kind, bits}) : 0;
           }),
           {kU32, kU32});
}

void extract_field(Statement& s) {
  const Handler handler = for_integer(s, []<class T>(T) {
    return lift([](const Mode& m, T a, uint8_t start, uint8_t length) -> uint64_t {
      if (length == 0) return 0;
      const uint64_t shifted = start < m.type.bits ? a >> start : a >> (m.type.bits - 1) >> 1;
      return extend(shifted, {m.type.kind, std::min<uint8_t>(length, 64)});
    });
  });
  s.define(handler, {s.mode.type, kU32, kU32});
}

void insert_field(Statement& s) {
  const Type type = take_bits(s);
  const auto insert = [](uint64_t field, uint64_t base, uint8_t start, uint8_t length) {
    if (start >= 64) return base;
    const uint64_t mask = low_bits(length) << start;
    return (base & ~mask) | (field << start & mask);
  };
  s.define(lift(insert), {type, type, kU32, kU32});
}

void permute(Statement& s) {
  // The selectors that each named mode stands for, by the low two bits of the third input.
  static constexpr uint16_t kSelectors[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  const std::optional<uint8_t> named = s.take_any({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  s.mode.flag = named.has_value();
  s.mode.variant = named.value_or(0);
  s.require(s.take("b32"));
  const auto pick = [](const Mode& m, uint32_t low, uint64_t high, uint32_t selectors) {
    if (m.flag) selectors = kSelectors[m.variant][selectors & 3];
    uint32_t result = 0;
    for (int n = 0; n < 4; ++n, selectors >>= 4) {
      const auto byte = static_cast<int8_t>((high << 32 | low) >> (8 * (selectors & 7)));
      result |= uint32_t{static_cast<uint8_t>(selectors & 8 ? byte >> 7 : byte)} << (8 * n);
    }
    return result;
  };
  s.define(lift(pick), {kU32, kU32, kU32});
}

void reverse(Statement& s) {
  const auto mirror = [](const Mode& m, uint64_t a) {
    uint64_t result = 0;
    for (unsigned n = 0; n < m.type.bits; ++n) result = result << 1 | (a >> n & 1);
    return result;
  };
  s.define(lift(mirror), {take_bits(s)});
}

void count_ones(Statement& s) {
  s.define(lift([](const Mode& m, uint64_t a) { return std::popcount(extend(a, m.type)); }),
           {take_bits(s)});
}

void count_leading_zeros(Statement& s) {
  s.define(lift([](const Mode& m, uint64_t a) {
             return m.type.bits - std::bit_width(extend(a, m.type));
           }),
           {take_bits(s)});
}

void find_top_bit(Statement& s) {
  s.mode.flag = s.take("shiftamt");
  s.mode.type = s.take_type();
  s.require(s.mode.type.is_integer());
  const auto find = [](const Mode& m, uint64_t a) {
    a = extend(a, m.type);
    const int width = std::bit_width(m.type.kind == Type::Signed && a >> 63 ? ~a : a);
    return m.flag && width != 0 ? m.type.bits - width : width - 1;
  };
  s.define(lift(find), {s.mode.type});
}

void find_nth_bit(Statement& s) {
  s.require(s.take("b32"));
  const auto find = [](uint32_t mask, uint32_t position, int32_t offset) {
    if (offset == 0) return position < 32 && (mask >> position & 1) ? position : ~0U;
    for (const int step = offset > 0 ? 1 : -1; position < 32; position += step) {
      if ((mask >> position & 1) && (offset -= step) == 0) return position;
    }
    return ~0U;
  };
  s.define(lift(find), {kU32, kU32, kU32});
}

}  // namespace

Decoders bit_decoders() {
  return {
      {"mov", move},
      {"selp", select},
      {"slct", select_by_sign},
      {"and", logic<std::bit_and<>>},
      {"or", logic<std::bit_or<>>},
      {"xor", logic<std::bit_xor<>>},
      {"not", invert},
      {"cnot", logical_not},
      {"lop3", truth_table},
      {"shl", shift_left},
      {"shr", shift_right},
      {"shf", funnel_shift},
      {"bmsk", bit_mask},
      {"szext", extend_low_bits},
      {"bfe", extract_field},
      {"bfi", insert_field},
      {"prmt", permute},
      {"brev", reverse},
      {"popc", count_ones},
      {"clz", count_leading_zeros},
      {"bfind", find_top_bit},
      {"fns", find_nth_bit},
  };
}

}  // namespace cuda_sim::ptx
