#include "passes/loops/interchange_loops.h"

#include <algorithm>
#include <array>

#include "ir/arrays.h"
#include "passes/loops/nests.h"
#include "passes/loops/sweep_nest.h"

namespace lanewise::passes {
namespace {

using namespace ir;

class Interchanger : public LoopRewriter {
 public:
  Interchanger(const Function& source, Builder& builder, Context& context, bool& has_changed)
      : LoopRewriter(source, builder, context, has_changed), uses_(count_uses(source)) {}

 private:
  void rewrite(const Op& op) override {
    if (!point_.empty()) return rewrite_for_point(op);
    const auto is_unused = [&](const Value* result) { return uses_[result->id] == 0; };
    if (!is_automatic(op) || !std::ranges::all_of(op.results, is_unused)) return void(copy(op));
    const SweepNest nest(op);
    if (!nest.is_separable(dependences_)) return void(copy(op));
    const char* gain = context_.target.is_gpu ? "to launch once" : nest.find_gain();
    if (gain == nullptr) return void(copy(op));
    context_.remarks.push_back(
        {op.site,
         std::string("serial loop: moved inside the parallel loops in its body, ") + gain});
    has_changed_ = true;

    // Boxes that come from different arrays' shapes are known to be equal only at run time.
    const Op& model = *nest.sweeps.front();
    Expr are_equal(b, b.boolean(true));
    for (const Op* sweep : nest.sweeps) {
      for (std::size_t k = 0; k < model.operands.size(); ++k) {
        if (sweep->operands[k] != model.operands[k])
          are_equal = are_equal & equal(expr(sweep->operands[k]), map(model.operands[k]));
      }
    }
    if (are_equal->constant()) return interchange(op, model);
    Region* then = b.region([&] { interchange(op, model); });
    b.if_(are_equal, then, b.region([&] { copy(op); }));
  }

  void interchange(const Op& loop, const Op& model) {
    Region* body = b.region(types_of(model.regions[0]->arguments), [&](ValueSpan indices) {
      point_ = {indices.begin(), indices.end()};
      run_for_point(loop);
      point_.clear();
      return Values{};
    });
    b.parallel(map(model.operands), body, model.attributes)->site = model.site;
  }

  Value* slot_like(const Value* array) { return b.slot({array->dtype(), array->type.shape()}); }

  /// A slot with the point's element of an array, if it has one.
  Value* own_element(const Value* array) {
    Value* slot = slot_like(array);
    Expr is_inside(b, b.boolean(true));
    for (int axis = 0; Value* index : point_) {
      const Expr extent(b, b.extent(map(array), axis++));
      is_inside = is_inside & (Expr(b, index).cast(DType::U64) < extent.cast(DType::U64));
    }
    b.bounds = Bounds::Unchecked;
    b.if_(is_inside, b.region([&] { b.store(slot, {}, b.load(map(array), point_)); }),
          b.new_region());
    return slot;
  }

  /// All that the loop carries goes into slots.
  void run_for_point(const Op& loop) {
    const Region& old = *loop.regions[0];
    const ValueSpan carried = ValueSpan(old.arguments).subspan(1);
    Values slots;
    for (const Value* initial : ValueSpan(loop.operands).subspan(2)) {
      slots.push_back(initial->type.is_array() ? own_element(initial) : slot_like(initial));
      if (!initial->type.is_array()) b.store(slots.back(), {}, map(initial));
    }
    Region* body = b.region(std::array{old.arguments[0]->type}, [&](ValueSpan index) {
      replace(old.arguments[0], index[0]);
      for (std::size_t k = 0; k < slots.size(); ++k)
        replace(carried[k], carried[k]->type.is_array() ? slots[k] : b.load(slots[k]));
      for (std::size_t k = 0; Value* next : splice(old))
        b.store(slots[k++], {}, next->type.is_array() ? b.load(next) : next);
      return Values{};
    });
    b.for_(map(loop.operands[0]), map(loop.operands[1]), {}, body)->attributes = loop.attributes;
  }

  void rewrite_for_point(const Op& op) {
    if (op.code == Opcode::Parallel && !is_in_sweep_) {
      replace(op.regions[0]->arguments, point_);
      is_in_sweep_ = true;
      splice(*op.regions[0]);
      is_in_sweep_ = false;
    } else if (op.code == Opcode::Alloc && !is_in_sweep_) {
      replace(op.result(), slot_like(op.result()));
    } else if (is_access(op.code) && is_local(map(op.operands[0]))) {
      Values operands = map(op.operands);
      operands.erase(operands.begin() + 1, operands.begin() + 1 + std::ssize(Access(op).indices));
      copy(op, operands);
    } else {
      copy(op);
    }
  }

  std::vector<int> uses_;
  Values point_;  ///< The new loop's indices, while its body is being built.
  bool is_in_sweep_ = false;
};

}  // namespace

void interchange_loops(Function& function, Context& context) {
  if (!contains(function.body(), Opcode::Parallel) || !has_automatic_loop(function)) return;
  LoopRewriter::run<Interchanger>(function, context);
}

}  // namespace lanewise::passes
