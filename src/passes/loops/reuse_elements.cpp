#include "passes/loops/reuse_elements.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "ir/search.h"
#include "passes/analysis/dependence.h"
#include "passes/analysis/facts.h"
#include "passes/analysis/loops.h"
#include "passes/loops/nests.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// More would not stay in registers.
constexpr std::size_t kMaxReuses = 8;
/// Bounds the search, which pairs every load with every access.
constexpr std::size_t kMaxAccesses = 64;

/// `load` reads what `source` moved one iteration earlier.
struct Reuse {
  const Op* load;
  const Op* source;
};

/// Whether arithmetic on the loop's index and invariants gives it.
bool follows_from_index(const Value* value, const Op& loop, int depth = 0) {
  constexpr int kMaxDepth = 8;
  if (value == loop.regions[0]->arguments[0] || !is_defined_inside(*value, loop)) return true;
  const auto follows = [&](const Value* in) { return follows_from_index(in, loop, depth + 1); };
  return value->def != nullptr && is_elementwise(value->def->code) && depth < kMaxDepth &&
         std::ranges::all_of(value->def->operands, follows);
}

class ReuseFinder {
 public:
  ReuseFinder(const Op& loop, const Dependences& dependences)
      : loop_(loop), dependences_(dependences), touches_(touches_in(loop)) {
    const std::vector<const Op*> accesses = certain_accesses(loop);
    if (touches_.size() > kMaxAccesses) return;
    for (const Op* load : accesses) {
      if (load->code != Opcode::Load || reuses.size() == kMaxReuses) continue;
      const auto follows = [&](const Value* in) { return follows_from_index(in, loop); };
      if (are_invariant(load->operands, loop) || !std::ranges::all_of(load->operands, follows))
        continue;
      const auto latest_first = std::views::reverse(accesses);
      const auto source = std::ranges::find_if(
          latest_first, [&](const Op* op) { return is_one_ahead(*op, *load); });
      if (source != latest_first.end() && survives({load, *source}))
        reuses.push_back({load, *source});
    }
  }

  std::vector<Reuse> reuses;

 private:
  [[nodiscard]] const Value* index() const { return loop_.regions[0]->arguments[0]; }

  [[nodiscard]] bool is_one_ahead(const Op& source, const Op& load) const {
    if (source.operands[0] != load.operands[0]) return false;
    Facts facts(dependences_.ranges, loop_);
    const Affine later = facts.exact(index(), Run::Second);
    if (later.terms.empty()) return false;
    const Affine zero = later - facts.exact(index(), Run::First) - 1;
    const auto agree = [&](const Value* a, const Value* b) {
      const Affine distance = facts.wrapped(b, Run::Second) - facts.wrapped(a, Run::First);
      return a->type == b->type && !distance.has_overflowed &&
             (distance - (zero * distance.factor_of(later.terms[0].unknown))).is(0);
    };
    return std::ranges::equal(Access(source).subscripts(), Access(load).subscripts(), agree);
  }

  /// Whether nothing writes the element after the source or, in the next iteration, before the
  /// load.
  [[nodiscard]] bool survives(Reuse reuse) const {
    const auto load = std::ranges::find(touches_, reuse.load, &Touch::op);
    const auto source = std::ranges::find(touches_, reuse.source, &Touch::op);
    if (load == touches_.end()) return false;
    const auto overwrites = [&](std::int64_t gap) {
      return [&, gap](const Touch& touch) {
        return touch.writes &&
               dependences_.may_meet(touch, *load, loop_, {{index(), index(), gap, gap}});
      };
    };
    return std::none_of(source + 1, touches_.end(), overwrites(1)) &&
           std::none_of(touches_.begin(), load, overwrites(0));
  }

  const Op& loop_;
  const Dependences& dependences_;
  std::vector<Touch> touches_;
};

class Reuser : public LoopRewriter {
 public:
  using LoopRewriter::LoopRewriter;

 private:
  void rewrite(const Op& op) override {
    if (const auto found = carried_.find(&op); found != carried_.end())
      return replace(op.result(), found->second);
    const auto repeats = [](const Op& inner) { return is_loop(inner.code); };
    const bool may_gain =
        is_automatic(op) && !has_ordered_effect(op) && !any_op_inside(op, repeats);
    const std::vector<Reuse> reuses =
        may_gain ? ReuseFinder(op, dependences_).reuses : std::vector<Reuse>{};
    if (reuses.empty()) return void(copy(op));
    has_changed_ = true;
    rewrite_loop(op, reuses);
  }

  Value* build_ahead(const Value* value, const Op& loop) {
    if (value->def != nullptr && is_defined_inside(*value, loop)) {
      for (const Value* operand : value->def->operands) build_ahead(operand, loop);
      visit(*value->def);
    }
    return map(value);
  }

  void rewrite_loop(const Op& loop, const std::vector<Reuse>& reuses) {
    const Region& old = *loop.regions[0];
    const Values firsts = if_it_runs(*this, loop, [&] {
      replace(old.arguments[0], map(loop.operands[0]));
      Values values;
      for (const Reuse& reuse : reuses) values.push_back(build_ahead(reuse.load->result(), loop));
      return values;
    });
    Region* body = b.region(types_of(concat(old.arguments, firsts)), [&](ValueSpan arguments) {
      replace(old.arguments, arguments);
      for (std::size_t k = old.arguments.size(); const Reuse& reuse : reuses)
        carried_[reuse.load] = arguments[k++];
      Values yields = splice(old);
      for (const auto [load, source] : reuses)
        yields.push_back(
            map(source->code == Opcode::Load ? source->result() : source->operands.back()));
      return yields;
    });
    const Values operands = concat(map(loop.operands), firsts);
    const Op* fresh =
        b.create(Opcode::For, operands, types_of(body->yields), loop.attributes, {&body, 1});
    replace(loop.results, fresh->results);
  }

  std::unordered_map<const Op*, Value*> carried_;
};

}  // namespace

void reuse_elements(Function& function, Context& context) {
  if (has_automatic_loop(function)) LoopRewriter::run<Reuser>(function, context);
}

}  // namespace lanewise::passes
