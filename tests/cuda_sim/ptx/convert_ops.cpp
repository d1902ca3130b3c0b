// Conversions and comparisons: the instructions that take one type and give another.

#include <algorithm>

#include "cuda_sim/ptx/floats.h"
#include "cuda_sim/ptx/lift.h"

namespace cuda_sim::ptx {
namespace {

long double integer_value(uint64_t bits, Type type) {
  bits = extend(bits, type);
  if (type.kind == Type::Signed) return static_cast<int64_t>(bits);
  return bits;
}

/// `value` is whole.
uint64_t saturate(long double value, Type type) {
  const bool is_signed = type.kind == Type::Signed;
  const uint64_t greatest = ~uint64_t{} >> (64 - type.bits + is_signed);
  if (value >= greatest) return greatest;
  if (value >= 0) return static_cast<uint64_t>(value);
  if (!is_signed) return 0;
  return value < -static_cast<long double>(greatest) ? ~greatest : static_cast<int64_t>(value);
}

/// The .ftz of a conversion concerns only its f32 sides.
double source_value(const Mode& m, uint64_t bits) {
  return decode_float(bits, m.source, m.ftz && m.source == kF32);
}

uint64_t float_result(Mode m, long double value) {
  m.ftz = m.ftz && m.type == kF32;
  return encode_result(value, m);
}

uint64_t float_to_integer(const Mode& m, uint64_t bits) {
  const double value = round_to_integer(source_value(m, bits), m.rounding);
  if (!std::isnan(value)) return saturate(value, m.type);
  // PTX gives zero for NaN unless either side has 64 bits.
  if (m.source != kF64 && m.type.bits != 64) return 0;
  return extend(uint64_t{1} << (m.type.bits - 1), m.type);
}

Handler to_integer(const Mode& mode) {
  if (mode.source.is_float()) {
    return lift([](const Mode& m, uint64_t a) { return float_to_integer(m, a); });
  }
  if (mode.sat) {
    return lift(
        [](const Mode& m, uint64_t a) { return saturate(integer_value(a, m.source), m.type); });
  }
  return lift([](const Mode& m, uint64_t a) { return extend(extend(a, m.source), m.type); });
}

Handler to_float(const Mode& mode, bool whole) {
  const bool plain = mode.rounding == Rounding::Nearest && !mode.sat && !mode.ftz && !whole;
  if (mode.source.is_integer()) {
    if (plain && mode.type == kF32) {
      return lift([](const Mode& m, uint64_t a) -> float { return integer_value(a, m.source); });
    }
    if (plain && mode.type == kF64) {
      return lift([](const Mode& m, uint64_t a) -> double { return integer_value(a, m.source); });
    }
    return lift(
        [](const Mode& m, uint64_t a) { return float_result(m, integer_value(a, m.source)); });
  }
  if (plain && mode.source == kF32 && mode.type == kF64)
    return lift([](float a) -> double { return a; });
  if (plain && mode.source == kF64 && mode.type == kF32)
    return lift([](double a) -> float { return a; });
  if (whole) {
    return lift([](const Mode& m, uint64_t a) {
      return float_result(m, round_to_integer(source_value(m, a), m.rounding));
    });
  }
  return lift([](const Mode& m, uint64_t a) { return float_result(m, source_value(m, a)); });
}

void convert(Statement& s) {
  Mode& m = s.mode;
  const std::optional<uint8_t> whole = s.take_any({"rni", "rzi", "rmi", "rpi"});
  const std::optional<uint8_t> rounding = whole ? whole : s.take_any({"rn", "rz", "rm", "rp"});
  m.rounding = static_cast<Rounding>(rounding.value_or(0));
  m.ftz = s.take("ftz");
  m.sat = s.take("sat");
  m.relu = s.take("relu");
  m.type = s.take_type();
  m.source = s.take_type();
  s.require(m.source.lanes == 1 && m.source.kind != Type::Bits && m.type.kind != Type::Bits);
  if (m.type.kind == Type::BFloat || m.source.kind == Type::BFloat) s.require_target(80);
  if (m.type.lanes == 2) {
    s.require(m.source == kF32 && m.type.is_float() && m.type.bits == 16 && !whole);
    s.require_target(80);
    const auto pair = [](const Mode& mode, float high, float low) {
      return float_result(mode, high) << 16 | float_result(mode, low);
    };
    return s.define(lift(pair), {kF32, kF32});
  }
  if (m.type.is_integer()) s.require(m.source.is_float() ? whole.has_value() : !rounding);
  s.define(m.type.is_integer() ? to_integer(m) : to_float(m, whole.has_value()), {m.source});
}

/// A comparison is the set of these outcomes for which it holds.
enum Outcome : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

template <class T>
bool holds(const Mode& m, T a, T b) {
  return m.variant & ((a < b) * Less | (a == b) * Equal | (a > b) * Greater |
                      (std::is_floating_point_v<T> && std::isunordered(a, b)) * Unordered);
}

bool holds_in_lane(const Mode& m, uint64_t a, uint64_t b, unsigned lane) {
  if (m.source.is_integer())
    return holds(m, integer_value(a, m.source), integer_value(b, m.source));
  const unsigned shift = lane * m.source.bits;
  return holds(m, decode_float(a >> shift, m.source, m.ftz),
               decode_float(b >> shift, m.source, m.ftz));
}

/// `count` says how the third input joins in: by and, or, xor.
bool combine(const Mode& m, bool result, bool other) {
  return m.count == 0 ? result && other : m.count == 1 ? result || other : result != other;
}

/// Takes the modifiers of setp and set that follow the result's type, and binds the operands.
/// Returns whether there is a third input.
bool take_comparison(Statement& s) {
  constexpr uint8_t kOutcomes[] = {2, 5, 1, 3, 4, 6, 1, 3, 4, 6, 10, 13, 9, 11, 12, 14, 7, 8};
  const uint8_t name = s.take_one({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs",
                                   "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan"});
  const std::optional<uint8_t> logic = s.take_any({"and", "or", "xor"});
  s.mode.variant = kOutcomes[name];
  s.mode.count = logic.value_or(1);
  s.mode.ftz = s.take("ftz");
  s.mode.source = s.take_type();
  if (s.mode.source.kind == Type::BFloat) s.require_target(90);
  s.define(nullptr, {s.mode.source, s.mode.source});
  if (logic) s.input(kPredicate);
  return logic.has_value();
}

const Instruction* set_two_predicates(const Instruction* i, Thread& t) {
  const Mode& m = i->mode;
  const uint64_t a = t.read(i->in[0]);
  const uint64_t b = t.read(i->in[1]);
  const bool other = t.read<bool>(i->in[2]);
  const bool first = holds_in_lane(m, a, b, 0);
  t.write(i->out[0], combine(m, first, other));
  t.write(i->out[1], combine(m, m.source.lanes == 2 ? holds_in_lane(m, a, b, 1) : !first, other));
  return i + 1;
}

template <class T>
Handler compare() {
  return lift([](const Mode& m, T a, T b) { return holds(m, a, b); });
}

void set_predicate(Statement& s) {
  const bool combines = take_comparison(s);
  const Type type = s.mode.source;
  const bool is_signed = type.kind == Type::Signed;
  Handler& run = s.instruction.run;
  if (combines || s.mode.ftz || s.instruction.out[1] != kSinkRegister ||
      (type.is_float() && type.bits == 16)) {
    run = set_two_predicates;
  } else if (type.is_float()) {
    run = type == kF32 ? compare<float>() : compare<double>();
  } else if (type.bits == 16) {
    run = is_signed ? compare<int16_t>() : compare<uint16_t>();
  } else if (type.bits == 32) {
    run = is_signed ? compare<int32_t>() : compare<uint32_t>();
  } else if (type.bits == 64) {
    run = is_signed ? compare<int64_t>() : compare<uint64_t>();
  }
}

void set(Statement& s) {
  s.mode.type = s.take_type();
  take_comparison(s);
  s.instruction.run = lift([](const Mode& m, uint64_t a, uint64_t b, bool other) {
    const unsigned width = m.type.size() * 8 / m.source.lanes;
    const uint64_t yes = m.type.is_float() ? encode_float(1, m.type) : ~uint64_t{} >> (64 - width);
    uint64_t result = 0;
    for (unsigned lane = 0; lane < m.source.lanes; ++lane) {
      if (combine(m, holds_in_lane(m, a, b, lane), other)) result |= yes << (lane * width);
    }
    return result;
  });
}

}  // namespace

Decoders convert_decoders() { return {{"cvt", convert}, {"setp", set_predicate}, {"set", set}}; }

}  // namespace cuda_sim::ptx
