// A flag says which of an array and its twin is current. It lives in a slot, so `promote_slots`
// threads it through whatever control flow lies between the swap and the loop of steps.
#include "passes/loops/swap_buffers.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/arrays.h"
#include "ir/rewriter.h"
#include "passes/loops/nests.h"
#include "passes/loops/swap_sites.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// Copies the points of a box. `place` turns each into the indices of its element.
void copy_box(Builder& b, Value* to, Value* from, const Values& box, const Op& model,
              const std::function<void(Values&)>& place) {
  b.bounds = Bounds::Unchecked;
  Region* body = b.region(types_of(model.regions[0]->arguments), [&](ValueSpan point) {
    Values indices(point.begin(), point.end());
    place(indices);
    b.store(to, indices, b.load(from, indices));
    return Values{};
  });
  b.parallel(box, body, model.attributes);
}

Values whole_box(Builder& b, Value* array) {
  Values box;
  for (int axis = 0; axis < array->type.array().rank(); ++axis)
    box.insert(box.end(), {b.zero(DType::I64), b.extent(array, axis)});
  return box;
}

class Swapper : public Rewriter {
 public:
  Swapper(const Function& source, Builder& builder, const std::vector<SwapSite>& sites)
      : Rewriter(source, builder) {
    for (const SwapSite& site : sites) pairs_.push_back({&site});
  }

  Values splice(const Region& region) override {
    for (const Pair& pair : pairs_) {
      if (pair.is_swapped != nullptr && holds_sweep(*region.parent, pair))
        replace(pair.site->array, side(pair, true));
    }
    return Rewriter::splice(region);
  }

 private:
  struct Pair {
    const SwapSite* site;
    Value* array = nullptr;
    Value* twin = nullptr;
    Value* is_swapped = nullptr;  ///< A slot; null outside the loop of steps.
    Value* other = nullptr;       ///< The side that the buffer lives in.
  };

  static bool holds_sweep(const Op& op, const Pair& pair) {
    return &op != pair.site->sweep &&
           is_defined_inside(*pair.site->sweep->regions[0]->arguments[0], op);
  }

  Value* side(const Pair& pair, bool is_current) {
    const Type type = common_type(pair.array->type, pair.twin->type);
    const auto giving = [&](Value* array) {
      return b.region([&] { b.yield({retype(b, array, type)}); });
    };
    Value* is_swapped = b.load(pair.is_swapped);
    Region* then = giving(is_current ? pair.twin : pair.array);
    return b.if_(is_swapped, then, giving(is_current ? pair.array : pair.twin))->result();
  }

  void rewrite(const Op& op) override {
    for (Pair& pair : pairs_) {
      if (&op == pair.site->copy) {
        if (pair.site->is_snapshot()) return;
        return replace(pair.site->array, pair.other);
      }
      if (&op == pair.site->steps) open(pair);
      if (&op == pair.site->buffer->def) return place_buffer(pair);
    }
    for (Pair& pair : pairs_) {
      if (&op == pair.site->sweep) trade(pair);
    }
    copy(op, operands_for(op));
    for (Pair& pair : pairs_) {
      if (&op == pair.site->sweep) {
        replace(pair.site->array, pair.other);
      } else if (&op == pair.site->steps) {
        close(pair);
      } else if (pair.is_swapped != nullptr && holds_sweep(op, pair)) {
        replace(pair.site->array, side(pair, true));
      }
    }
  }

  /// The new elements go straight to their places in the other side.
  Values operands_for(const Op& op) {
    Values operands = map(op.operands);
    for (const Pair& pair : pairs_) {
      const SwapSite& site = *pair.site;
      if (!is_access(op.code)) break;
      if (site.is_snapshot()) {
        const bool fills = op.code == Opcode::Store && op.parent->parent == site.sweep;
        if (fills && op.operands[0] == site.array) operands[0] = pair.other;
      } else if (op.operands[0] == site.buffer) {
        for (std::size_t axis = 0; axis < site.shifts.size(); ++axis)
          operands[1 + axis] = shifted(operands[1 + axis], site.shifts[axis]);
      }
    }
    return operands;
  }

  Expr shifted(Value* index, const Value* shift) {
    return shift == nullptr ? Expr(b, index) : Expr(b, index) + map(shift);
  }

  void open(Pair& pair) {
    pair.array = map(pair.site->array);
    const ArrayType& type = pair.array->type.array();
    Values extents;
    for (int axis = 0; axis < type.rank(); ++axis) extents.push_back(b.extent(pair.array, axis));
    const bool is_c = known_stride(pair.array, type.rank() - 1) == type.element.size() ||
                      known_stride(pair.array, 0) != type.element.size();
    pair.twin = alloc(b, type.dtype, type.element, extents, is_c ? Order::C : Order::Fortran);
    pair.is_swapped = b.slot(DType::U1, "is_swapped");
  }

  void place_buffer(Pair& pair) {
    const SwapSite& site = *pair.site;
    pair.other = side(pair, false);
    replace(site.buffer, site.is_snapshot() ? map(site.array) : pair.other);
  }

  /// Copies the border, a pair of slabs for each axis, and flips the flag.
  void trade(const Pair& pair) {
    const SwapSite& site = *pair.site;
    Value* current = map(site.array);
    Values box = whole_box(b, current);
    for (std::size_t axis = 0; axis < site.shifts.size(); ++axis) {
      const Expr extent(b, box[(2 * axis) + 1]);
      const auto bound = [&](std::size_t k) {
        return min(shifted(map(site.sweep->operands[(2 * axis) + k]), site.shifts[axis]), extent);
      };
      const Expr low = max(bound(0), 0);
      const Expr high = max(bound(1), low);
      const Expr inside = high - low;
      box[(2 * axis) + 1] = extent - inside;
      copy_box(b, pair.other, current, box, *site.sweep, [&](Values& indices) {
        const Expr k(b, indices[axis]);
        const Expr is_low = k < low;
        indices[axis] = select(is_low, k, k + inside);
      });
      box[2 * axis] = low;
      box[(2 * axis) + 1] = high;
    }
    b.store(pair.is_swapped, {}, ~Expr(b, b.load(pair.is_swapped)));
  }

  void close(Pair& pair) {
    Value* is_swapped = b.load(std::exchange(pair.is_swapped, nullptr));
    Region* then = b.region([&] {
      copy_box(b, pair.array, pair.twin, whole_box(b, pair.array), *pair.site->sweep,
               [](Values&) {});
    });
    b.if_(is_swapped, then, b.new_region());
    replace(pair.site->array, pair.array);
  }

  std::vector<Pair> pairs_;
};

}  // namespace

void swap_buffers(Function& function, Context& context) {
  if (context.overlapping || context.is_callee || !contains(function.body(), Opcode::Alloc)) return;
  const std::vector<SwapSite> sites = find_swap_sites(function, Dependences(function, context));
  if (sites.empty()) return;
  for (const SwapSite& site : sites) {
    context.remarks.push_back({site.copy->site,
                               "the array trades places with a twin at each step, so only its "
                               "border is copied"});
  }
  rewrite_with<Swapper>(function, sites);
  tidy(function, context);
}

}  // namespace lanewise::passes
