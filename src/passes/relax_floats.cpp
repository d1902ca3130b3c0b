#include "passes/relax_floats.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/rewriter.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

bool rounds(const Op& op) {
  using enum Opcode;
  if (op.code == Cast) return is_integer(op.result()->dtype());
  return op.code == Floor || op.code == Ceil || op.code == Round || op.code == Rint ||
         op.code == Trunc || op.code == FloorDiv || op.code == Mod || op.code == Rem;
}

/// The floats that flow into a rounding, through arithmetic and control flow, or out of sight.
std::vector<bool> find_rounded(const Function& function, bool is_callee) {
  std::vector<bool> is_rounded(function.value_count());
  Values pending;
  const auto mark = [&](const Values& values) {
    for (Value* value : values) {
      if (!is_float(value->dtype()) || is_rounded[value->id]) continue;
      is_rounded[value->id] = true;
      pending.push_back(value);
    }
  };
  walk(function.body(), [&](const Op& op) {
    if (rounds(op) || op.code == Opcode::Call) mark(op.operands);
  });
  if (is_callee) mark(function.body().yields);
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    const Op* source = value->def != nullptr ? value->def : value->region->parent;
    if (source == nullptr) continue;
    mark(source->operands);
    for (const Region* region : source->regions) mark(region->yields);
  }
  return is_rounded;
}

/// Whether `op` is in a loop within a loop. Elsewhere, the divider keeps up with memory.
bool is_in_inner_loop(const Op& op) {
  int depth = 0;
  for (const Op* outer = op.parent->parent; outer != nullptr; outer = outer->parent->parent)
    depth += is_loop(outer->code) ? 1 : 0;
  return depth >= 2;
}

/// A number that a float cannot be below, or -inf. It knows of softened sums of squares.
double lower_bound(const Value* value, int depth = 8) {
  if (const std::optional<Scalar> constant = value->constant()) return constant->as_float();
  const Op* op = value->def;
  if (op == nullptr || depth == 0) return -HUGE_VAL;
  const auto of = [&](std::size_t k) { return lower_bound(op->operands[k], depth - 1); };
  if (op->code == Opcode::Mul && op->operands[0] == op->operands[1]) return 0;
  if (op->code == Opcode::Add) {
    const auto [less, more] = std::minmax({of(0), of(1)});
    return less >= 0 ? more : -HUGE_VAL;
  }
  return op->code == Opcode::Max && op->operands[1]->constant() ? of(1) : -HUGE_VAL;
}

class Relaxer : public Rewriter {
 public:
  Relaxer(const Function& source, Builder& builder, const Context& context)
      : Rewriter(source, builder),
        target_(context.target),
        uses_(count_uses(source)),
        is_rounded_(find_rounded(source, context.is_callee)),
        divisions_(source.value_count()) {
    walk(source.body(), [&](const Op& op) {
      if (op.code == Opcode::Div) ++divisions_[op.operands[1]->id];
    });
  }

 private:
  void rewrite(const Op& op) override {
    Value* relaxed = nullptr;
    if (op.attributes.fast && is_elementwise(op.code) && !is_half(op.result()->dtype())) {
      if (op.code == Opcode::Div) relaxed = multiply_by_reciprocal(op);
      if (target_.has_fma && op.code == Opcode::Add) relaxed = fuse_onto_invariant(op);
      if (target_.has_fma && relaxed == nullptr &&
          (op.code == Opcode::Add || op.code == Opcode::Sub))
        relaxed = fuse(op);
    }
    if (relaxed != nullptr) return replace(op.result(), relaxed);
    Op* copied = copy(op);
    if (op.code == Opcode::Div && is_rounded_[op.result()->id]) copied->attributes.fast = false;
    if (op.code == Opcode::Rsqrt && !may_estimate(op, op.operands[0]))
      copied->attributes.fast = false;
  }

  /// The estimates of older SIMD units take a denormal for zero.
  [[nodiscard]] bool may_estimate(const Op& op, const Value* square) const {
    if (target_.is_gpu) return true;
    return !is_rounded_[op.result()->id] && is_in_inner_loop(op) &&
           (target_.has_masks || lower_bound(square) >= std::numeric_limits<float>::min());
  }

  Value* multiply_by_reciprocal(const Op& division) {
    if (is_rounded_[division.result()->id]) return nullptr;
    const Expr dividend = expr(division.operands[0]);
    const Expr divisor = expr(division.operands[1]);
    if (const std::optional<Scalar> constant = divisor->constant()) {
      const double reciprocal = 1 / constant->as_float();
      if (!std::isnormal(static_cast<float>(reciprocal))) return nullptr;
      return dividend * reciprocal;
    }
    const std::uint32_t id = division.operands[1]->id;
    const Op* root = division.operands[1]->defined_by(Opcode::Sqrt);
    if (root != nullptr && root->attributes.fast && divisor->dtype() == DType::F32 &&
        divisions_[id] == uses_[id] && may_estimate(division, root->operands[0])) {
      return dividend * expr(root->operands[0]).apply(Opcode::Rsqrt);
    }
    if (divisions_[id] == 1) return nullptr;
    return dividend * (1 / divisor);  // `simplify` merges the reciprocals.
  }

  /// A product, or null if it is needed apart from `sum`.
  const Op* own_product(const Value* term, const Op& sum) {
    const Op* product = map(term)->defined_by(Opcode::Mul);
    const bool is_own = uses_[term->id] == 1 && term->region == sum.parent;
    return product != nullptr && product->attributes.fast && is_own ? product : nullptr;
  }

  struct Term {
    const Op* product;
    bool is_negative;
  };

  /// The terms of `(p + q) - r` and the like, if all are products that only `sum` needs.
  std::vector<Term> products_in(const Value* total, const Op& sum) {
    std::vector<Term> terms;
    for (const Op* op = total->def; op != nullptr; op = total->def) {
      if (const Op* first = own_product(total, sum)) {
        terms.push_back({first, false});
        return terms;
      }
      if ((op->code != Opcode::Add && op->code != Opcode::Sub) || !op->attributes.fast ||
          uses_[total->id] != 1 || op->parent != sum.parent) {
        break;
      }
      const bool swaps = op->code == Opcode::Add && own_product(op->operands[1], sum) == nullptr;
      const Op* product = own_product(op->operands[swaps ? 0 : 1], sum);
      if (product == nullptr) break;
      terms.push_back({product, op->code == Opcode::Sub});
      total = op->operands[swaps ? 1 : 0];
    }
    return {};
  }

  /// In `(p + q) + c`, a `c` that is ready early can start the chain, which saves a step. A
  /// constant may be there to keep a difference from being zero, so it stays last unless nothing
  /// can cancel.
  Value* fuse_onto_invariant(const Op& sum) {
    const Op* loop = sum.parent->parent;
    if (loop == nullptr || !is_loop(loop->code)) return nullptr;
    for (const int k : {0, 1}) {
      if (is_defined_inside(*sum.operands[k], *loop)) continue;
      const std::vector<Term> terms = products_in(sum.operands[1 - k], sum);
      const auto may_cancel = [](const Term& term) {
        return term.is_negative || term.product->operands[0] != term.product->operands[1];
      };
      if (terms.size() < 2 ||
          (sum.operands[k]->constant() && std::ranges::any_of(terms, may_cancel)))
        return nullptr;
      Expr total = expr(sum.operands[k]);
      for (const auto& [product, is_negative] : terms) {
        const Expr factor(b, product->operands[1]);
        total = {
            b, b.apply(Opcode::Fma, {product->operands[0], is_negative ? -factor : factor, total})};
      }
      return total;
    }
    return nullptr;
  }

  Value* fuse(const Op& sum) {
    // The second term is usually the newer, so fusing it shortens `total += a * b` the most.
    for (const int k : {1, 0}) {
      const Op* product = own_product(sum.operands[k], sum);
      if (product == nullptr) continue;
      Expr factor(b, product->operands[1]);
      Expr addend = expr(sum.operands[1 - k]);
      Expr& negated = k == 1 ? factor : addend;
      if (sum.code == Opcode::Sub) negated = -negated;
      return b.apply(Opcode::Fma, {product->operands[0], factor, addend});
    }
    return nullptr;
  }

  Target target_;
  std::vector<int> uses_;
  std::vector<bool> is_rounded_;
  std::vector<int> divisions_;  ///< How many divisions each value is the divisor of.
};

}  // namespace

void relax_floats(Function& function, const Context& context) {
  rewrite_with<Relaxer>(function, context);
}

}  // namespace lanewise::passes
