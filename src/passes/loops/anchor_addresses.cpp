#include "passes/loops/anchor_addresses.h"

#include <iterator>
#include <map>
#include <optional>
#include <unordered_set>
#include <vector>

#include "ir/arrays.h"
#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/analysis/loops.h"
#include "passes/loops/row_prefetches.h"

namespace lanewise::passes {
namespace {

using namespace ir;

constexpr int kMaxDepth = 6;

struct Term {
  const Value* value;
  bool is_negative;
};

/// By the number of loops around their definitions.
using Terms = std::map<int, std::vector<Term>>;

bool is_candidate(const Op& op) {
  if (op.code != Opcode::Read && op.code != Opcode::Write) return false;
  const Value* array = op.operands[0];
  return op.operands[1]->type == Type(DType::I64) && op.operands[2]->type.lanes() == 1 &&
         is_parameter(array) && array->type.array().blocks.empty();
}

class Anchorer : public Rewriter {
 public:
  Anchorer(const Function& source, Builder& builder)
      : Rewriter(source, builder), depths_(source.value_count()) {
    // A claim moves its array.
    walk(source.body(), [&](const Op& op) {
      if (op.code == Opcode::Claim) claimed_.insert(op.operands[0]);
    });
  }

 private:
  void rewrite(const Op& op) override {
    for (const Value* result : op.results) depths_[result->id] = depth_;
    if (is_loop(op.code)) return rewrite_loop(op);
    if (depth_ != 0 && is_candidate(op) && !claimed_.contains(op.operands[0])) return anchor(op);
    copy(op);
  }

  void rewrite_loop(const Op& loop) {
    if (++depth_ == 1) prefetches_.emplace(loop);
    for (const Region* region : loop.regions) {
      for (const Value* argument : region->arguments) depths_[argument->id] = depth_;
    }
    copy(loop);
    --depth_;
  }

  /// A constant stays with the innermost terms, where it becomes a displacement.
  void collect(Term term, Terms& terms, int level) const {
    const Op* op = term.value->def;
    if (level < kMaxDepth && op != nullptr &&
        (op->code == Opcode::Add || op->code == Opcode::Sub)) {
      collect({op->operands[0], term.is_negative}, terms, level + 1);
      collect({op->operands[1], term.is_negative != (op->code == Opcode::Sub)}, terms, level + 1);
    } else {
      terms[term.value->constant() ? depth_ : depths_[term.value->id]].push_back(term);
    }
  }

  Value* sum(const std::vector<Term>& terms) {
    Expr total(b, b.zero(DType::I64));
    for (const Term& term : terms)
      total = term.is_negative ? total - map(term.value) : total + map(term.value);
    return total;
  }

  /// `terms` are those that the outermost loop decides.
  const Value* stride_to_fetch(const Op& access, const std::vector<Term>& terms) {
    if (terms.size() != 1 || terms[0].is_negative) return nullptr;
    return prefetches_->add(access, terms[0].value);
  }

  void anchor(const Op& op) {
    Terms terms;
    collect({op.operands[1], false}, terms, 0);
    if (terms.size() == 1) return void(copy(op));
    Values operands = map(op.operands);
    operands[1] = sum(terms.rbegin()->second);
    terms.erase(std::prev(terms.end()));
    for (const auto& [depth, group] : terms) {
      const Value* stride = depth == 1 ? stride_to_fetch(op, group) : nullptr;
      Value* step = stride != nullptr ? map(stride) : b.integer(DType::I64, 1);
      // Accesses go by address, so the view's axis serves only to say where the next row is.
      operands[0] = view(b, operands[0], sum(group), {b.integer(DType::I64, 2)}, {step});
      if (stride != nullptr) operands[0]->def->attributes.immediate = RowPrefetches::kLinesAhead;
    }
    copy(op, operands);
  }

  std::vector<int> depths_;  ///< How many loops stand around each value.
  std::unordered_set<const Value*> claimed_;
  std::optional<RowPrefetches> prefetches_;  ///< Of the outermost loop.
  int depth_ = 0;
};

}  // namespace

void anchor_addresses(Function& function) {
  if (any_op(function.body(), is_candidate)) rewrite_with<Anchorer>(function);
}

}  // namespace lanewise::passes
