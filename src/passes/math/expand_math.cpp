#include "passes/math/expand_math.h"

#include <algorithm>
#include <optional>
#include <unordered_set>
#include <utility>

#include "ir/rewriter.h"
#include "passes/math/formulas.h"
#include "passes/math/wide_formulas.h"

namespace lanewise::passes {
namespace {

using namespace ir;
using enum Opcode;

std::optional<Formula> single_formula(Opcode code, const Formulas& formulas, Expr a, Expr b) {
  // clang-format off
  switch (code) {
    case Exp: return formulas.exp(a);
    case Log: return formulas.log(a);
    case Sin: return formulas.sin(a);
    case Cos: return formulas.cos(a);
    case Tan: return formulas.tan(a);
    case Asin: return formulas.asin(a);
    case Acos: return formulas.acos(a);
    case Tanh: return formulas.tanh(a);
    case Atan: return formulas.atan2(a, a.like(1));
    case Atan2: return formulas.atan2(a, b);
    case Pow: return formulas.pow(a, b);
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<Formula> wide_formula(Opcode code, Expr a, Expr b) {
  // clang-format off
  switch (code) {
    case Exp: return wide::exp(a);
    case Exp2: return wide::exp2(a);
    case Expm1: return wide::expm1(a);
    case Log: return wide::log(a);
    case Log2: return wide::log2(a);
    case Log10: return wide::log10(a);
    case Log1p: return wide::log1p(a);
    case Sin: return wide::sin(a);
    case Cos: return wide::cos(a);
    case Tan: return wide::tan(a);
    case Asin: return wide::asin(a);
    case Acos: return wide::acos(a);
    case Sinh: return wide::sinh(a);
    case Cosh: return wide::cosh(a);
    case Tanh: return wide::tanh(a);
    case Asinh: return wide::asinh(a);
    case Acosh: return wide::acosh(a);
    case Atanh: return wide::atanh(a);
    case Cbrt: return wide::cbrt(a);
    case Atan: return wide::atan2(a, a.like(1));
    case Atan2: return wide::atan2(a, b);
    case Hypot: return wide::hypot(a, b);
    case Pow: return wide::pow(a, b);
    default: return std::nullopt;
  }
  // clang-format on
}

Values cast_all(Builder& b, Values values, DType dtype) {
  for (Value*& value : values) value = b.cast(value, dtype);
  return values;
}

bool may_have_lanes(const Op& op, const Context& context) {
  const Op* loop = enclosing(op, Parallel);
  return context.is_callee || (loop != nullptr && loop->attributes.lanes > 1);
}

/// Formulas that do not depend on each other share one branch to the library, so that their
/// instructions lie in one block, where they can overlap. What uses their values waits until then.
class Expander : public Rewriter {
 public:
  Expander(const Function& source, Builder& builder, const Context& context)
      : Rewriter(source, builder), context_(context), formulas_(context.target.has_fma) {}

  Values splice(const Region& region) override {
    for (const Op* op : region.ops) take(*op);
    settle_all();
    return map(region.yields);
  }

 private:
  static constexpr std::size_t kMaxShared = 4;
  static constexpr std::size_t kMaxWaiting = 32;

  /// A formula's value that the library may yet have to replace.
  struct Draft {
    const Op* op;
    Values in;
    Value* value;
    Value* is_unusual;
  };

  void take(const Op& op) {
    if (effect_of(op.code) != Effect::Pure) settle_all();
    while (drafts_.size() >= kMaxShared || waiting_.size() >= kMaxWaiting) settle();
    const auto is_unsettled = [&](const Value* value) { return unsettled_.contains(value); };
    if (std::ranges::none_of(op.operands, is_unsettled)) return visit(op);
    waiting_.push_back(&op);
    unsettled_.insert(op.result());
  }

  void settle_all() {
    while (!drafts_.empty()) settle();
  }

  Values rarely(Value* condition, const std::function<Values()>& mend, const Values& usual) {
    Region* then = b.region([&] { b.yield(mend()); });
    Op* branch = b.if_(condition, then, b.region([&] { b.yield(usual); }));
    branch->attributes.rare = true;
    return branch->results;
  }

  void settle() {
    const std::vector<Draft> drafts = std::exchange(drafts_, {});
    b.fast = false;
    Value* is_unusual = nullptr;
    Values usual;
    for (const Draft& draft : drafts) {
      is_unusual = usual.empty() ? draft.is_unusual : b.apply(Or, {is_unusual, draft.is_unusual});
      usual.push_back(draft.value);
    }
    const auto mend = [&] {
      Values mended;
      for (const Draft& draft : drafts) {
        Value* exact = b.apply(draft.op->code, draft.in);
        mended.push_back(drafts.size() == 1 ? exact
                                            : b.select(draft.is_unusual, exact, draft.value));
      }
      return mended;
    };
    const Values values = rarely(is_unusual, mend, usual);
    for (std::size_t k = 0; k < drafts.size(); ++k)
      replace(drafts[k].op->result(), b.cast(values[k], drafts[k].op->result()->dtype()));
    unsettled_.clear();
    for (const Op* op : std::exchange(waiting_, {})) take(*op);
  }

  void rewrite(const Op& op) override {
    if (!is_elementary(op.code)) return Rewriter::rewrite(op);
    b.fast = false;  // The formulas depend on each rounding.
    Values in = map(op.operands);
    std::optional<Formula> formula;
    if (op.result()->dtype() != DType::F64) {
      in = cast_all(b, in, DType::F32);
      formula = single_formula(op.code, formulas_, {b, in.front()}, {b, in.back()});
    }
    if (!formula) {
      in = cast_all(b, in, DType::F64);
      if (context_.target.has_fma && may_have_lanes(op, context_))
        formula = wide_formula(op.code, {b, in.front()}, {b, in.back()});
    }
    Value* value = formula ? static_cast<Value*>(formula->value) : b.apply(op.code, in);
    if (!formula || !formula->is_valid)
      return replace(op.result(), b.cast(value, op.result()->dtype()));
    drafts_.push_back({&op, in, value, ~*formula->is_valid});
    unsettled_.insert(op.result());
  }

  const Context& context_;
  Formulas formulas_;
  std::vector<Draft> drafts_;
  std::vector<const Op*> waiting_;
  std::unordered_set<const Value*> unsettled_;
};

}  // namespace

void expand_math(Function& function, const Context& context) {
  rewrite_with<Expander>(function, context);
}

}  // namespace lanewise::passes
