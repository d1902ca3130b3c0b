#include "passes/fuse_loops.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/arrays.h"

namespace lanewise::passes {
namespace {

using namespace ir;
using Ops = std::vector<Op*>;

/// A longer body would spill its registers, and make this pass quadratic.
constexpr int kMaxOps = 400;
/// So few cost less at the end of a nest, even if its lanes are further in, than a sweep does.
constexpr int kMaxLightOps = 8;

bool writes(const Op& op) { return effect_of(op.code) == Effect::Writes; }

/// What a loop does, as far as fusing it is concerned.
struct Summary {
  explicit Summary(const Op& loop) {
    walk_inside(loop, [&](Op& op) {
      ++size;
      is_nest = is_nest || op.code == Opcode::Parallel;
      is_light = is_light && op.regions.empty() && !is_elementary(op.code) && size <= kMaxLightOps;
      checks = checks || op.code == Opcode::Check;
      if (op.code == Opcode::Load || op.code == Opcode::Store || op.code == Opcode::Reduce) {
        if (!is_defined_inside(*root_of(op.operands[0]), loop)) accesses.push_back(&op);
      } else if (writes(op) ||
                 (effect_of(op.code) == Effect::Observable && op.code != Opcode::Check)) {
        is_plain = false;
      }
    });
  }

  Ops accesses;
  int size = 0;
  bool checks = false;
  bool is_plain = true;
  bool is_nest = false;
  bool is_light = true;
};

/// An attempt to move the body of `second` to the end of that of `first`.
class Fusion {
 public:
  Fusion(Op& first, Op& second, const Context& context)
      : first_(first), second_(second), earlier_(first), later_(second), context_(context) {
    for (std::size_t k = 0; Value* index : second.regions[0]->arguments) {
      replacements_[index] = first.regions[0]->arguments[k++];
    }
  }

  /// The ops between the loops go to one side or the other.
  Ops ahead;
  Ops behind;

  bool is_worthwhile(const Ops& between) {
    if (!earlier_.is_plain || !later_.is_plain || (earlier_.checks && later_.checks) ||
        earlier_.size + later_.size > kMaxOps || later_.is_nest ||
        (earlier_.is_nest && !later_.is_light)) {
      return false;
    }
    bool shares = false;
    for (const Op* a : earlier_.accesses) {
      for (const Op* b : later_.accesses) {
        if (!may_overlap(*a, *b)) continue;
        if ((writes(*a) || writes(*b)) && !is_same_element(*a, *b)) return false;
        shares = true;
      }
    }
    return shares && std::ranges::all_of(between, [&](Op* op) { return place(op); }) &&
           !needs_late();
  }

  void apply() {
    Region& body = *first_.regions[0];
    for (Op* op : second_.regions[0]->ops) {
      if (op->code == Opcode::Load && forward(*op, body)) continue;
      substitute(*op);
      walk_inside(*op, [&](Op& inner) { substitute(inner); });
      op->parent = &body;
      for (Value* result : op->results) result->region = &body;
      body.ops.push_back(op);
    }
  }

 private:
  [[nodiscard]] bool may_overlap(const Op& a, const Op& b) const {
    const Value* x = root_of(a.operands[0]);
    const Value* y = root_of(b.operands[0]);
    if (x == y || is_local(x) || is_local(y)) return x == y;
    const auto is_carried = [](const Value* root) {
      return !is_parameter(root) && root->defined_by(Opcode::Alloc) == nullptr;
    };
    return is_carried(x) || is_carried(y) || context_.alias_class(x) == context_.alias_class(y);
  }

  /// `a` belongs to the first loop, and `b` to the second.
  [[nodiscard]] bool is_same_value(const Value* a, const Value* b, int depth = 0) const {
    constexpr int kMaxDepth = 6;
    const auto replaced = replacements_.find(b);
    if (a == b || replaced != replacements_.end()) return a == b || a == replaced->second;
    const Op* x = a->def;
    const Op* y = b->def;
    if (x == nullptr || y == nullptr || depth > kMaxDepth || x->code != y->code ||
        !is_elementwise(x->code) || a->type != b->type) {
      return false;
    }
    return std::ranges::equal(x->operands, y->operands, [&](const Value* p, const Value* q) {
      return is_same_value(p, q, depth + 1);
    });
  }

  [[nodiscard]] bool is_same_element(const Op& a, const Op& b) const {
    if (a.operands[0] != b.operands[0] || a.code == Opcode::Reduce || b.code == Opcode::Reduce)
      return false;
    return std::ranges::equal(Access(a).indices, Access(b).indices,
                              [&](const Value* p, const Value* q) { return is_same_value(p, q); });
  }

  [[nodiscard]] bool conflicts(const Op& op, const Ops& accesses) const {
    return std::ranges::any_of(accesses, [&](const Op* other) {
      return (other->code == Opcode::Load || writes(*other)) && (writes(op) || writes(*other)) &&
             may_overlap(op, *other);
    });
  }

  [[nodiscard]] bool uses_late(const Op& op) const {
    return std::ranges::any_of(op.operands,
                               [&](const Value* value) { return late_.contains(value); });
  }

  /// Returns false if the op has to stay between the loops.
  bool place(Op* op) {
    const bool is_access = op->code == Opcode::Load || op->code == Opcode::Store;
    const bool is_free = effect_of(op->code) == Effect::Pure || op->code == Opcode::Alloc ||
                         op->code == Opcode::Slot;
    if (op->code == Opcode::Check) {
      ahead.push_back(op);
      return !uses_late(*op) && !earlier_.checks;
    }
    if (!is_access && !is_free) return false;
    if (!uses_late(*op) &&
        (is_free || (!conflicts(*op, earlier_.accesses) && !conflicts(*op, behind)))) {
      ahead.push_back(op);
      return true;
    }
    behind.push_back(op);
    late_.insert(op->results.begin(), op->results.end());
    return is_free || !conflicts(*op, later_.accesses);
  }

  [[nodiscard]] bool needs_late() const {
    bool needs = false;
    walk_inside(second_, [&](const Op& op) {
      needs = needs || uses_late(op);
      for (const Region* region : op.regions) {
        for (const Value* value : region->yields) needs = needs || late_.contains(value);
      }
    });
    return needs;
  }

  /// Replaces a load with the value that the same iteration stored, if there is one.
  bool forward(const Op& load, const Region& body) {
    for (const Op* op : std::views::reverse(body.ops)) {
      if (!op->regions.empty() && contains(*op->regions[0], Opcode::Store)) return false;
      if (op->regions.size() > 1 && contains(*op->regions[1], Opcode::Store)) return false;
      if (op->code != Opcode::Store || !may_overlap(*op, load)) continue;
      const bool is_whole = Access(*op).path.empty() && Access(load).path.empty();
      if (!is_whole || !is_same_element(*op, load)) return false;
      replacements_[load.result()] = Access(*op).value;
      return true;
    }
    return false;
  }

  void substitute(Op& op) {
    const auto replace = [&](Values& values) {
      for (Value*& value : values) {
        if (const auto found = replacements_.find(value); found != replacements_.end())
          value = found->second;
      }
    };
    replace(op.operands);
    for (Region* region : op.regions) replace(region->yields);
  }

  Op& first_;
  Op& second_;
  Summary earlier_;
  Summary later_;
  const Context& context_;
  std::unordered_map<const Value*, Value*> replacements_;
  std::unordered_set<const Value*> late_;
};

void fuse_in(Region& region, Context& context) {
  Ops done;
  Op* open = nullptr;
  Ops between;
  const auto close = [&] {
    if (open != nullptr) done.push_back(open);
    done.insert(done.end(), between.begin(), between.end());
    between.clear();
  };
  for (Op* op : region.ops) {
    if (op->code != Opcode::Parallel || !op->attributes.independent) {
      between.push_back(op);
      continue;
    }
    if (open != nullptr && open->operands == op->operands && open->attributes == op->attributes) {
      if (Fusion fusion(*open, *op, context); fusion.is_worthwhile(between)) {
        fusion.apply();
        done.insert(done.end(), fusion.ahead.begin(), fusion.ahead.end());
        between = fusion.behind;
        context.remarks.push_back({op->site, "parallel loop: fused with the one before it"});
        continue;
      }
    }
    close();
    open = op;
  }
  close();
  region.ops = std::move(done);
  for (const Op* op : region.ops) {
    for (Region* inner : op->regions) fuse_in(*inner, context);
  }
}

}  // namespace

void fuse_loops(Function& function, Context& context) { fuse_in(function.body(), context); }

}  // namespace lanewise::passes
