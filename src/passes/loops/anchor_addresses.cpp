#include "passes/loops/anchor_addresses.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <vector>

#include "ir/arrays.h"
#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

constexpr int kMaxDepth = 6;
/// A core follows a row by itself once it has begun, so a second line gains nothing.
constexpr int kLinesAhead = 1;
/// An access under more branches than this is taken to be rare.
constexpr int kMaxBranches = 3;
/// Shorter rows share their cache lines.
constexpr std::int64_t kMinRowBytes = 64;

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
    const int branches = op.code == Opcode::If ? 1 : 0;
    branches_ += branches;
    copy(op);
    branches_ -= branches;
  }

  void rewrite_loop(const Op& loop) {
    if (++depth_ == 1) {
      outermost_ = &loop;
      branches_ = 0;
      fetched_.clear();
    }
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

  /// The distance between rows, if the term picks one by the outermost loop's index.
  [[nodiscard]] const Value* row_stride(const Term& term) const {
    const Op* product = term.value->defined_by(Opcode::Mul);
    if (product == nullptr || term.is_negative || outermost_->code != Opcode::For) return nullptr;
    for (const int k : {0, 1}) {
      const Op* cast = product->operands[k]->defined_by(Opcode::Cast);
      const Value* stride = product->operands[1 - k];
      if (cast != nullptr && cast->operands[0] == outermost_->regions[0]->arguments[0] &&
          depths_[stride->id] == 0) {
        return stride;
      }
    }
    return nullptr;
  }

  /// Null unless the next row of the access's array deserves a prefetch, and has none yet.
  const Value* stride_to_fetch(const Op& access, const std::vector<Term>& terms) {
    const Value* array = access.operands[0];
    const Value* stride = terms.size() == 1 ? row_stride(terms[0]) : nullptr;
    if (stride == nullptr || branches_ > kMaxBranches) return nullptr;
    const std::optional<std::int64_t> length = stride->constant_int();
    if (length && *length * byte_size(array->dtype()) < kMinRowBytes) return nullptr;
    return fetched_.insert(array).second ? stride : nullptr;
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
      if (stride != nullptr) operands[0]->def->attributes.immediate = kLinesAhead;
    }
    copy(op, operands);
  }

  std::vector<int> depths_;  ///< How many loops stand around each value.
  std::unordered_set<const Value*> claimed_;
  std::unordered_set<const Value*> fetched_;  ///< In the outermost loop, so far.
  const Op* outermost_ = nullptr;
  int depth_ = 0;
  int branches_ = 0;  ///< Around the op, within the outermost loop.
};

}  // namespace

void anchor_addresses(Function& function) {
  if (any_op(function.body(), is_candidate)) rewrite_with<Anchorer>(function);
}

}  // namespace lanewise::passes
