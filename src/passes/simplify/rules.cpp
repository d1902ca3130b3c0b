#include "passes/simplify/rules.h"

#include <bit>
#include <cmath>

#include "passes/simplify/pattern.h"

namespace lanewise::passes {
namespace {

using namespace ir;
using namespace pattern;

// NOLINTBEGIN(readability-identifier-naming)
constexpr Variable x{0};
constexpr Variable y{1};
constexpr Variable z{2};
constexpr Variable c0{3, true};
constexpr Variable c1{4, true};
// NOLINTEND(readability-identifier-naming)

/// Tries rules on one op. The first that applies sets `result`.
class Matcher {
 public:
  Matcher(Folder& folder, const Op& op, const Type& type) : folder(folder), op(op), type(type) {}

  Folder& folder;
  const Op& op;
  const Type& type;
  Value* result = nullptr;

  /// Numbers in `after` take the type of the op's result.
  template <typename Before, typename After>
  void operator()(const Before& before, const After& after, bool condition = true) {
    if (result != nullptr || !condition || before.code != op.code) return;
    bindings_ = {};
    if (before.match_op(op, bindings_)) result = build(lift(after));
  }

  [[nodiscard]] Value* number(double value) const {
    return folder.constant(type, Scalar::from_float(type.dtype(), value));
  }

 private:
  Value* build(const Variable& variable) { return bindings_[variable.slot]; }
  Value* build(const Literal& literal) {
    return folder.constant(type, Scalar::from_int(type.dtype(), literal.number));
  }
  template <typename... Operands>
  Value* build(const Node<Operands...>& node) {
    const auto build_all = [&](const auto&... each) { return Values{build(each)...}; };
    return folder.apply(node.code, std::apply(build_all, node.operands));
  }

  Bindings bindings_{};
};

void any_rules(Matcher& rule) {
  rule(x * 1, x);
  rule(x - 0, x);
  rule(-(-x), x);
  rule(abs(-x), abs(x), is_float(rule.type.dtype()) || is_signed_integer(rule.type.dtype()));
  rule(abs(abs(x)), abs(x));
  rule(min(x, x), x);
  rule(max(x, x), x);
  rule(select(Literal{1}, x, y), x);
  rule(select(Literal{0}, x, y), y);
  rule(select(z, x, x), x);
  rule(select(~z, x, y), select(z, y, x));
}

void float_rules(Matcher& rule) {
  rule(x + 0, x, rule.op.attributes.fast);  // -0 + 0 is +0.
  rule(x * -1, -x);
  rule(x / 1, x);
  rule(x + -y, x - y);
  rule(-x + y, y - x);
  rule(x - -y, x + y);
  rule(pow(x, 1), x);
  rule(pow(x, 2), x * x);
}

// NOLINTBEGIN(misc-redundant-expression): these are the redundancies that the rules remove.
void integer_rules(Matcher& rule) {
  rule(x + 0, x);
  rule(x - x, 0);
  rule(x * 0, 0);
  rule((x + y) - y, x);
  rule((x + y) - x, y);
  rule(x & 0, 0);
  rule(x & -1, x);
  rule(x & x, x);
  rule(x & ~x, 0);
  rule(x & (x & y), x & y);
  rule(y & (x & y), x & y);
  rule(x | 0, x);
  rule(x | -1, -1);
  rule(x | x, x);
  rule(x | ~x, -1);
  rule(x ^ 0, x);
  rule(~~x, x);
  rule(x << 0, x);
  rule(x >> 0, x);
  rule(floordiv(x, 1), x);
  rule(truncdiv(x, 1), x);
  rule(equal(x, x), 1);
  rule(unequal(x, x), 0);
  rule(x < x, 0);
  rule(x <= x, 1);
  rule(select(x < y, x, y), min(x, y));
  rule(select(x < y, y, x), max(x, y));
  rule(select(x > y, x, y), max(x, y));
  rule(select(x > y, y, x), min(x, y));
}
// NOLINTEND(misc-redundant-expression)

/// Constants move outwards, so that neighbouring elements share all of their address but an offset.
void offset_rules(Matcher& rule) {
  rule(x - c0, x + -c0);
  rule((x + c0) + c1, x + (c0 + c1));
  rule((x + c0) + y, (x + y) + c0);
  rule(x + (y + c0), (x + y) + c0);
  rule((x + c0) - y, (x - y) + c0);
  rule(x - (y + c0), (x - y) - c0);
  rule((x + c0) * c1, (x * c1) + (c0 * c1));
  rule((x * c0) * c1, x * (c0 * c1));
}

void logic_rules(Matcher& rule) {
  rule(select(z, x, 0), z & x);
  rule(select(z, 1, x), z | x);
  rule(select(z, 0, x), ~z & x);
  rule(select(z, x, 1), ~z | x);
  rule(select(z, x, z), z & x);
  rule(select(z, z, x), z | x);
  rule(unequal(x, 0), x);
  rule(equal(x, 0), ~x);
}

void range_rules(Matcher& rule) {
  const Ranges& ranges = rule.folder.ranges;
  const Interval a = ranges[rule.op.operands.front()];
  const Interval b = ranges[rule.op.operands.back()];
  const bool are_natural = a.low >= 0 && b.low >= 0;
  rule(min(x, y), x, a.high <= b.low);
  rule(min(x, y), y, b.high <= a.low);
  rule(max(x, y), x, a.low >= b.high);
  rule(max(x, y), y, b.low >= a.high);
  rule(abs(x), x, a.low >= 0);
  rule(mod(x, y), x, are_natural && a.high < b.low);
  rule(mod(x, c0), x & (c0 - 1), b.low > 0 && std::has_single_bit(static_cast<Word>(b.low)));
  rule(floordiv(x, c0), x >> node(Opcode::Popcount, c0 - 1),
       b.low > 0 && std::has_single_bit(static_cast<Word>(b.low)));
  rule(floordiv(x, y), truncdiv(x, y), are_natural);
  rule(mod(x, y), rem(x, y), are_natural && b.low == b.high);
}

/// Dividing by a power of two is exactly multiplying by its reciprocal.
Value* divide_exactly(Matcher& rule) {
  const std::optional<Scalar> divisor = uniform_constant(rule.op.operands[1]);
  int exponent = 0;
  if (!divisor || std::fabs(std::frexp(divisor->as_float(), &exponent)) != 0.5) return nullptr;
  if (std::abs(exponent) > (is_half(divisor->dtype) ? 12 : 120)) return nullptr;
  return rule.folder.apply(Opcode::Mul,
                           {rule.op.operands[0], rule.number(1 / divisor->as_float())});
}

/// Skips a conversion in the middle of two when it loses nothing.
Value* merge_conversions(Folder& folder, const Op& op, const Type& type) {
  Value* middle = op.operands[0];
  if (middle->type == type) return middle;
  const Op* first = middle->defined_by(op.code);
  if (first == nullptr) return nullptr;
  Value* source = first->operands[0];
  if (op.code == Opcode::Cast) {
    if (is_float(source->dtype()) || is_float(middle->dtype())) return nullptr;
    const bool keeps_value = Interval::of(middle->dtype()).contains(folder.ranges[source]);
    const bool keeps_low_bits = is_integer(type.dtype()) && type.dtype() != DType::U1 &&
                                bit_width(type.dtype()) <= bit_width(middle->dtype());
    if (!keeps_value && !keeps_low_bits) return nullptr;
  }
  return folder.build(op.code, {source}, type);
}

}  // namespace

Value* apply_rules(Folder& folder, const Op& op, const Type& type) {
  if (!has_inferred_type(op.code)) return merge_conversions(folder, op, type);
  Matcher rule(folder, op, type);
  const DType dtype = op.operands[op.code == Opcode::Select ? 1 : 0]->dtype();
  any_rules(rule);
  if (is_float(dtype)) {
    float_rules(rule);
    return rule.result == nullptr && op.code == Opcode::Div ? divide_exactly(rule) : rule.result;
  }
  integer_rules(rule);
  if (dtype == DType::U1) {
    logic_rules(rule);
  } else {
    offset_rules(rule);
    range_rules(rule);
  }
  return rule.result;
}

}  // namespace lanewise::passes
