#include "passes/arrays/hoist_arrays.h"

#include <unordered_set>
#include <vector>

#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

constexpr std::size_t kMaxArrays = 4;

class ArrayHoister : public Rewriter {
 public:
  ArrayHoister(const Function& source, Builder& builder, Context& context)
      : Rewriter(source, builder), context_(context) {
    walk(source.body(), [&](const Op& op) {
      if (op.regions.empty()) return;
      for (const Value* value : op.operands) staying_.insert(root_of(value));
      for (const Region* region : op.regions) {
        for (const Value* value : region->yields) staying_.insert(root_of(value));
      }
    });
  }

 private:
  /// Those in a nest of `for`s whose sizes, and whose loops' bounds, are known ahead of
  /// `outermost`.
  void gather(const Op& loop, const Op& outermost, std::vector<const Op*>& found) const {
    for (const Op* op : loop.regions[0]->ops) {
      if (op->code == Opcode::For && are_invariant(ValueSpan(op->operands).first(2), outermost))
        gather(*op, outermost, found);
      if (op->code == Opcode::Alloc && !staying_.contains(op->result()) && !moved_.contains(op) &&
          are_invariant(op->operands, outermost)) {
        found.push_back(op);
      }
    }
  }

  /// Whether the array would be made at all. A check that no iteration changes may be the one that
  /// vouches for its size.
  Expr is_reached(const Op& alloc, const Op& outermost) {
    Expr reached(b, b.boolean(true));
    for (const Op* inner = &alloc; inner != &outermost; inner = inner->parent->parent) {
      const Op& loop = *inner->parent->parent;
      reached = reached & (expr(loop.operands[0]) < map(loop.operands[1]));
      for (const Op* op : inner->parent->ops) {
        if (op == inner) break;
        if (op->code == Opcode::Check && !is_defined_inside(*op->operands[0], outermost))
          reached = reached & map(op->operands[0]);
      }
    }
    return reached;
  }

  void rewrite(const Op& op) override {
    if (moved_.contains(&op)) return;
    std::vector<const Op*> allocs;
    if (op.code == Opcode::For) gather(op, op, allocs);
    if (allocs.size() > kMaxArrays) allocs.clear();
    for (const Op* alloc : allocs) {
      b.site = alloc->site;
      copy(*alloc, {select(is_reached(*alloc, op), expr(alloc->operands[0]), 0)});
      moved_.insert(alloc);
      context_.remarks.push_back({alloc->site, "its buffer is made once, ahead of the loop"});
    }
    b.site = op.site;
    copy(op);
  }

  Context& context_;
  std::unordered_set<const Value*> staying_;  ///< Control ops carry these.
  std::unordered_set<const Op*> moved_;
};

}  // namespace

void hoist_arrays(Function& function, Context& context) {
  const auto repeats = [](const Op& op) {
    return op.code == Opcode::Alloc && enclosing(op, Opcode::For) != nullptr;
  };
  if (any_op(function.body(), repeats)) rewrite_with<ArrayHoister>(function, context);
}

}  // namespace lanewise::passes
