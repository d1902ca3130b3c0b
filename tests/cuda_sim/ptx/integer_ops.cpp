// Integer arithmetic. Results may carry junk above their width, since every reader truncates.

#include <algorithm>

#include "cuda_sim/ptx/lift.h"

namespace cuda_sim::ptx {
namespace {

__extension__ using Uint128 = unsigned __int128;

template <class T>
using Wide = std::conditional_t<sizeof(T) == 8, Uint128, uint64_t>;

template <class T>
T high_product(T a, T b) {
  return static_cast<Wide<T>>(a) * static_cast<Wide<T>>(b) >> (8 * sizeof(T));
}

int32_t saturate(int64_t value) { return std::clamp<int64_t>(value, INT32_MIN, INT32_MAX); }

/// Adds with the carry flag: `variant` says whether to use it, and `flag` whether to set it.
template <class T, bool subtract, class Term>
const Instruction* add_with_carry(const Instruction* i, Thread& t) {
  using U = std::make_unsigned_t<T>;
  const auto [a, b] = Term{}(t.read<T>(i->in[0]), t.read<T>(i->in[1]), t.read<T>(i->in[2]));
  const Uint128 rest = Uint128{static_cast<U>(b)} + (i->mode.variant && t.carry);
  const Uint128 sum = subtract ? static_cast<U>(a) - rest : static_cast<U>(a) + rest;
  if (i->mode.flag) t.carry = sum >> (8 * sizeof(T)) != 0;
  t.write(i->out[0], static_cast<T>(sum));
  return i + 1;
}

bool take_carry(Statement& s) {
  s.mode.variant = s.opcode.ends_with('c');
  s.mode.flag = s.take("cc");
  return s.mode.variant || s.mode.flag;
}

template <class F>
bool define_packed(Statement& s, F /*f*/) {
  const std::optional<uint8_t> is_signed = s.take_any({"u16x2", "s16x2"});
  if (!is_signed) return false;
  s.require_target(90);
  s.mode.type = {*is_signed ? Type::Signed : Type::Unsigned, 16};
  const auto both = [](const Mode& m, uint32_t a, uint32_t b) {
    const auto half = [&](int shift) -> uint32_t {
      const int64_t value =
          F{}(int64_t(extend(a >> shift, m.type)), int64_t(extend(b >> shift, m.type)));
      return static_cast<uint16_t>(m.relu && value < 0 ? 0 : value);
    };
    return half(0) | half(16) << 16;
  };
  s.define(lift(both), {kU32, kU32});
  return true;
}

template <bool subtract>
void add(Statement& s) {
  if (!subtract && define_packed(s, [](int64_t a, int64_t b) { return a + b; })) return;
  const bool carries = take_carry(s);
  const bool saturates = s.take("sat");
  const Handler handler = for_integer(s, [&]<class T>(T) -> Handler {
    using Terms = decltype([](T a, T b, T) { return std::pair(a, b); });
    if (carries) return add_with_carry<T, subtract, Terms>;
    if (saturates) {
      s.require(std::is_same_v<T, int32_t>);
      return lift([](int32_t a, int32_t b) { return saturate(a + (subtract ? -int64_t{b} : b)); });
    }
    return lift([](uint64_t a, uint64_t b) { return subtract ? a - b : a + b; });
  });
  s.define(handler, {s.mode.type, s.mode.type});
}

/// mul is mad with a third input of zero.
void multiply(Statement& s) {
  enum { Low, High, Whole };
  const int part = s.take_one({"lo", "hi", "wide"});
  const bool carries = take_carry(s);
  const Handler handler = for_integer(s, [&]<class T>(T) -> Handler {
    using Lows = decltype([](T a, T b, T c) { return std::pair(T(uint64_t(a) * b), c); });
    using Highs = decltype([](T a, T b, T c) { return std::pair(high_product(a, b), c); });
    s.require(part != Whole || (sizeof(T) < 8 && !carries));
    if (carries)
      return part == Low ? add_with_carry<T, false, Lows> : add_with_carry<T, false, Highs>;
    if (part == High) return lift([](T a, T b, uint64_t c) { return high_product(a, b) + c; });
    return lift([](T a, T b, uint64_t c) { return uint64_t(a) * uint64_t(b) + c; });
  });
  s.define(handler, {s.mode.type, s.mode.type});
  if (s.opcode != "mul") s.input(s.mode.type);
}

void multiply24(Statement& s) {
  s.mode.variant = s.take_one({"lo", "hi"});
  s.mode.type = s.take_type();
  s.require(s.mode.type.bits == 32);
  const auto product = [](const Mode& m, uint64_t a, uint64_t b, uint64_t c) {
    const Type narrow{m.type.kind, 24};
    return (extend(a, narrow) * extend(b, narrow) >> (m.variant ? 16 : 0)) + c;
  };
  s.define(lift(product), {kU32, kU32});
  if (s.opcode == "mad24") s.input(kU32);
}

/// A zero divisor gives an unspecified value and no fault. Cards give all ones.
template <bool remainder>
void divide(Statement& s) {
  const Handler handler = for_integer(s, []<class T>(T) {
    return lift([](T a, T b) -> T {
      if (b == 0) return ~T{};
      if (std::is_signed_v<T> && b == T(-1)) return remainder ? 0 : -uint64_t(a);
      return remainder ? a % b : a / b;
    });
  });
  s.define(handler, {s.mode.type, s.mode.type});
}

template <bool greatest>
void extremum(Statement& s) {
  s.mode.relu = s.take("relu");
  if (define_packed(s, [](int64_t a, int64_t b) { return (a > b) == greatest ? a : b; })) return;
  const Handler handler = for_integer(s, []<class T>(T) {
    return lift([](const Mode& m, T a, T b) {
      const T chosen = (a > b) == greatest ? a : b;
      return m.relu ? std::max(chosen, T{}) : chosen;
    });
  });
  s.define(handler, {s.mode.type, s.mode.type});
}

template <bool absolute>
void negate(Statement& s) {
  const Handler handler = for_integer(s, []<class T>(T) {
    return lift([](T a) { return absolute && a > 0 ? uint64_t(a) : -uint64_t(a); });
  });
  s.require(s.mode.type.kind == Type::Signed);
  s.define(handler, {s.mode.type});
}

void absolute_difference(Statement& s) {
  const Handler handler = for_integer(s, []<class T>(T) {
    return lift([](T a, T b, uint64_t c) { return c + std::max(a, b) - std::min(a, b); });
  });
  s.define(handler, {s.mode.type, s.mode.type, s.mode.type});
}

/// dp4a and dp2a. `variant` is the first byte of b to use.
void dot_product(Statement& s) {
  s.mode.count = s.opcode == "dp4a" ? 4 : 2;
  if (s.mode.count == 2) s.mode.variant = 2 * s.take_one({"lo", "hi"});
  s.mode.type = {s.take_type().kind, static_cast<uint8_t>(32 / s.mode.count)};
  s.mode.source = {s.take_type().kind, 8};
  const auto dot = [](const Mode& m, uint64_t a, uint64_t b, uint64_t sum) {
    for (unsigned n = 0; n < m.count; ++n) {
      sum += extend(a >> (n * m.type.bits), m.type) * extend(b >> (8 * (n + m.variant)), m.source);
    }
    return sum;
  };
  s.define(lift(dot), {kU32, kU32, kU32});
}

}  // namespace

Decoders integer_decoders() {
  return {
      {"add", add<false>},     {"addc", add<false>},   {"sub", add<true>},
      {"subc", add<true>},     {"mul", multiply},      {"mad", multiply},
      {"madc", multiply},      {"mul24", multiply24},  {"mad24", multiply24},
      {"div", divide<false>},  {"rem", divide<true>},  {"min", extremum<false>},
      {"max", extremum<true>}, {"neg", negate<false>}, {"abs", negate<true>},
      {"dp4a", dot_product},   {"dp2a", dot_product},  {"sad", absolute_difference},
  };
}

}  // namespace cuda_sim::ptx
