#include "passes/loops/promote_elements.h"

#include <algorithm>
#include <unordered_map>

#include "ir/arrays.h"
#include "passes/analysis/dependence.h"
#include "passes/analysis/loops.h"
#include "passes/loops/nests.h"
#include "passes/loops/subscripts.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// More would not stay in registers.
constexpr std::size_t kMaxElements = 16;

bool names_same_element(const Op& op, const Op& model) {
  return is_load_or_store(op) && op.attributes.bounds == Bounds::Unchecked &&
         op.operands[0] == model.operands[0] &&
         std::ranges::equal(Access(op).subscripts(), Access(model).subscripts());
}

class Promoter : public LoopRewriter {
 public:
  using LoopRewriter::LoopRewriter;

 private:
  struct Element {
    std::vector<const Op*> accesses;
    bool is_written = false;
  };

  void rewrite(const Op& op) override {
    if (is_automatic(op) && !has_ordered_effect(op)) return rewrite_loop(op);
    const auto found = slots_.find(&op);
    if (found == slots_.end()) return void(copy(op));
    if (op.code == Opcode::Load) return replace(op.result(), b.load(found->second));
    b.store(found->second, {}, map(op.operands.back()));
  }

  [[nodiscard]] std::optional<Element> isolate(const Op& access, const std::vector<Touch>& touches,
                                               const Op& loop) const {
    Element element;
    bool is_array_written = false;
    for (const Touch& touch : touches) {
      is_array_written |= touch.writes && dependences_.may_overlap(touch.array, access.operands[0]);
      if (!names_same_element(*touch.op, access)) continue;
      if (enclosing(*touch.op, Opcode::Parallel) != enclosing(loop, Opcode::Parallel))
        return std::nullopt;
      element.accesses.push_back(touch.op);
      element.is_written |= touch.writes;
    }
    const auto interferes = [&](const Touch& other) {
      return (other.writes || element.is_written) && !names_same_element(*other.op, access) &&
             dependences_.may_meet({&access, access.operands[0]}, other, loop, {});
    };
    if (!is_array_written || std::ranges::any_of(touches, interferes)) return std::nullopt;
    return element;
  }

  void rewrite_loop(const Op& loop) {
    const std::vector<Touch> touches = touches_in(loop);
    std::vector<const Op*> written;
    std::size_t tried = 0;
    for (const Op* op : certain_accesses(loop)) {
      const Access access(*op);
      if (slots_.contains(op) || is_local(access.array) || is_defined_inside(*access.array, loop) ||
          !are_invariant(access.subscripts(), loop) || ++tried > kMaxElements) {
        continue;
      }
      const std::optional<Element> element = isolate(*op, touches, loop);
      if (!element) continue;
      has_changed_ = true;
      Value* slot = b.slot((op->code == Opcode::Load ? op->result() : access.value)->type);
      b.store(slot, {}, if_it_runs(*this, loop, [&] {
                b.bounds = Bounds::Unchecked;
                return Values{b.load(map(access.array), map(access.subscripts()))};
              })[0]);
      for (const Op* member : element->accesses) slots_[member] = slot;
      if (element->is_written) written.push_back(op);
    }
    copy(loop);
    if (written.empty()) return;
    if_it_runs(*this, loop, [&] {
      for (const Op* op : written) {
        const Access access(*op);
        b.site = op->site;
        b.store(map(access.array), map(access.subscripts()), b.load(slots_[op]));
      }
      return Values{};
    });
  }

  std::unordered_map<const Op*, Value*> slots_;
};

}  // namespace

void promote_elements(Function& function, Context& context) {
  if (has_automatic_loop(function)) LoopRewriter::run<Promoter>(function, context);
}

}  // namespace lanewise::passes
