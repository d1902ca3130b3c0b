#include "passes/loops/tile_loops.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "ir/arrays.h"
#include "ir/search.h"
#include "passes/analysis/loops.h"
#include "passes/loops/nests.h"
#include "passes/loops/subscripts.h"
#include "passes/loops/sweep_chain.h"
#include "passes/loops/sweep_nest.h"
#include "passes/outline/gpu_task.h"

namespace lanewise::passes {
namespace {

using namespace ir;
using Ops = std::vector<const Op*>;

// Each is a whole number of registers. They grow as the memory that one point uses again shrinks:
// several lines, one column, or one cache line.
constexpr std::int64_t kLinesWidth = 16;
constexpr std::int64_t kColumnsWidth = 32;
constexpr std::int64_t kTransposeWidth = 64;
/// With so few points, a transposed array stays in the cache as a whole.
constexpr std::int64_t kCachedPoints = 1 << 16;

/// Whether some access to memory from outside `loop` is as `holds` says.
bool has_access(const Op& loop, const std::function<bool(const Op&)>& holds) {
  return any_op_inside(loop, [&](const Op& op) {
    return is_access(op.code) && !is_defined_inside(*op.operands[0], loop) && holds(op);
  });
}

/// Whether an access has neighbouring columns along `across`, and an inner loop goes down them.
bool walks_down_columns(const Op& access, const Op& sweep, const Divergence& across) {
  if (motion_of(access, across) != Motion::Creeps || Access(access).indices.size() != 2)
    return false;
  for (const Op* loop = access.parent->parent; loop != &sweep; loop = loop->parent->parent) {
    if (loop->code != Opcode::For && loop->code != Opcode::Parallel) continue;
    if (motion_of(access, Divergence(*loop, loop->regions[0]->arguments[0])) == Motion::Leaps)
      return true;
  }
  return false;
}

struct Cut {
  std::size_t axis;
  std::int64_t width;
  const char* gain;
};

/// How to cut one box, along the axis on which its stores are neighbours.
std::optional<Cut> find_cut(const Op& loop) {
  const std::vector<Divergence> along = steps_along_axes(loop);
  const auto stores_along = [&](const Divergence& steps) {
    return has_access(loop, [&](const Op& op) {
      return op.code == Opcode::Store && motion_of(op, steps) == Motion::Creeps;
    });
  };
  const auto lanes = std::ranges::find_if(along, stores_along);
  if (lanes == along.end()) return std::nullopt;
  const auto axis = static_cast<std::size_t>(lanes - along.begin());
  if (constant_trips(loop, axis).value_or(kTransposeWidth + 1) <= kTransposeWidth)
    return std::nullopt;
  const auto is_reread = [&](const Op& op) {
    return walks_down_columns(op, loop, *lanes) && moves_along_some_axis(op, along, Motion::Still);
  };
  const auto is_crossed = [&](const Op& op) {
    return motion_of(op, *lanes) == Motion::Leaps &&
           moves_along_some_axis(op, along, Motion::Creeps);
  };
  if (has_access(loop, is_reread))
    return Cut{axis, kColumnsWidth, "every row finds a strip's columns in the cache"};
  if (has_access(loop, is_crossed) && !contains(*loop.regions[0], Opcode::Parallel))
    return Cut{axis, kTransposeWidth, "an array that lies crosswise is fetched once"};
  return std::nullopt;
}

class Tiler : public LoopRewriter {
 public:
  Tiler(const Function& source, Builder& builder, Context& context, bool& has_changed)
      : LoopRewriter(source, builder, context, has_changed), uses_(count_uses(source)) {}

  Values splice(const Region& region) override {
    const Op* parent = region.parent;
    if (parent != nullptr &&
        (parent->code == Opcode::Parallel || enclosing(*parent, Opcode::Parallel) != nullptr)) {
      return Rewriter::splice(region);
    }
    for (std::span<Op* const> ops = region.ops; !ops.empty();) {
      std::size_t done = strip_ ? 0 : tile_chain(ops);
      if (done == 0 && (strip_ || !(tile_serial_loop(*ops[0]) || tile_box(*ops[0]))))
        visit(*ops[0]);
      ops = ops.subspan(std::max<std::size_t>(done, 1));
    }
    return map(region.yields);
  }

 private:
  /// The one whose loops are being built.
  struct Strip {
    Ops sweeps;
    std::size_t axis;
    std::vector<const Value*> temporaries{};
    bool goes_first = false;    ///< In the new loop's box. Otherwise it keeps its axis's place.
    Value* is_whole = nullptr;  ///< If this holds, one strip takes all of the axis.
    Values point{};             ///< With the strip's first index on `axis`.
    Value* end = nullptr;
  };

  /// Returns how many of the ops it has rewritten.
  std::size_t tile_chain(std::span<Op* const> ops) {
    const SweepChain chain(ops, dependences_);
    if (context_.overlapping || !chain.hands_on_lines()) return 0;
    for (const Op* op : chain.between) visit(*op);
    const Strip strip{chain.sweeps, chain.sweeps[0]->regions[0]->arguments.size() - 1,
                      chain.temporaries(uses_)};
    std::string gain = fmt::format("each goes through {} loops in turn", chain.sweeps.size());
    if (!strip.temporaries.empty())
      gain += fmt::format(", and one strip is all that remains of {} of their arrays",
                          strip.temporaries.size());
    explain(*chain.sweeps[0], kLinesWidth, gain);
    for_each_strip(strip, kLinesWidth, [&] {
      for (const Value* array : strip.temporaries) shrink(array);
      for (const Op* sweep : chain.sweeps) visit(*sweep);
    });
    return chain.sweeps.size() + chain.between.size();
  }

  bool tile_serial_loop(const Op& loop) {
    if (!is_automatic(loop) || !loop.results.empty() || contains(*loop.regions[0], Opcode::Alloc))
      return false;
    const SweepNest nest(loop);
    const auto is_like_first = [&](const Op* sweep) {
      return is_free_box(*sweep) && sweep->operands.size() == 2 &&
             sweep->operands[0] == nest.sweeps[0]->operands[0];
    };
    const auto rereads = [&](const Op* sweep) {
      const Divergence across(*sweep, sweep->regions[0]->arguments[0]);
      return has_access(*sweep,
                        [&](const Op& op) { return walks_down_columns(op, *sweep, across); });
    };
    if (!std::ranges::all_of(nest.sweeps, is_like_first) ||
        !std::ranges::any_of(nest.sweeps, rereads) || !nest.is_separable(dependences_)) {
      return false;
    }
    explain(loop, kColumnsWidth, "each runs all of this loop, with its columns in the cache");
    for_each_strip({nest.sweeps, 0}, kColumnsWidth, [&] { visit(loop); });
    return true;
  }

  bool tile_box(const Op& loop) {
    const auto is_plain = [](const Touch& touch) { return is_load_or_store(*touch.op); };
    if (!is_free_box(loop) || loop.operands.size() == 2 || count_exception_classes(loop) > 1 ||
        contains(*loop.regions[0], Opcode::Alloc) ||
        !std::ranges::all_of(touches_in(loop), is_plain)) {
      return false;
    }
    const std::optional<Cut> cut = find_cut(loop);
    if (!cut) return false;
    explain(loop, cut->width, cut->gain);
    Strip strip{.sweeps = {&loop}, .axis = cut->axis, .goes_first = true};
    if (cut->width == kTransposeWidth)
      strip.is_whole = count_iterations(b, map(loop.operands)) <= kCachedPoints;
    for_each_strip(strip, cut->width, [&] { visit(loop); });
    return true;
  }

  void explain(const Op& loop, std::int64_t width, const std::string& gain) {
    has_changed_ = true;
    context_.remarks.push_back({loop.site, fmt::format("tiled in strips of {}: {}", width, gain)});
  }

  /// The new loop has the other axes of the box too.
  void for_each_strip(Strip strip, std::int64_t width, const std::function<void()>& fill) {
    const Op& model = *strip.sweeps[0];
    const auto axis = static_cast<std::ptrdiff_t>(strip.axis);
    Values box = map(model.operands);
    const Expr begin(b, box[2 * strip.axis]);
    Expr end(b, box[(2 * strip.axis) + 1]);
    // Ends that come from different arrays' shapes are seldom known to be equal.
    for (const Op* sweep : strip.sweeps) end = max(end, map(sweep->operands[(2 * strip.axis) + 1]));
    b.site = model.site;
    box[2 * strip.axis] = b.zero(DType::I64);
    const Expr is_whole(b, strip.is_whole != nullptr ? strip.is_whole : b.boolean(false));
    const Expr count = (max(end, begin) - begin + (width - 1)).apply(Opcode::FloorDiv, width);
    box[(2 * strip.axis) + 1] = select(is_whole, 1, count);
    if (strip.goes_first)
      std::rotate(box.begin(), box.begin() + (2 * axis), box.begin() + (2 * axis) + 2);
    Region* body = b.region(types_of(model.regions[0]->arguments), [&](ValueSpan indices) {
      Values& point = strip.point = {indices.begin(), indices.end()};
      if (strip.goes_first) std::rotate(point.begin(), point.begin() + 1, point.begin() + axis + 1);
      const Expr first = begin + (Expr(b, point[strip.axis]) * width);
      point[strip.axis] = first;
      strip.end = select(is_whole, end, min(first + width, end));
      strip_ = std::move(strip);
      fill();
      strip_.reset();
      return Values{};
    });
    b.parallel(box, body, model.attributes);
  }

  /// The strip's axis goes last, so that lanes are neighbours.
  void shrink(const Value* array) {
    Values extents = map(ValueSpan(array->def->operands).subspan(strip_->point.size()));
    extents.push_back(max(Expr(b, strip_->end) - strip_->point.back(), 0));
    replace(array, alloc(b, array->dtype(), array->type.shape(), extents));
  }

  void rewrite(const Op& op) override {
    if (!strip_) return void(copy(op));
    if (std::ranges::count(strip_->sweeps, &op) != 0) return narrow(op);
    Values operands = map(op.operands);
    if (is_access(op.code) && std::ranges::count(strip_->temporaries, op.operands[0]) != 0) {
      const auto point = operands.begin() + 1;
      const auto rank = std::ssize(strip_->point);
      Value* lane = Expr(b, point[rank - 1]) - strip_->point.back();
      const auto rest = operands.erase(point, point + rank);
      operands.insert(rest + std::ssize(Access(op).indices) - rank, lane);
    }
    copy(op, operands);
  }

  void narrow(const Op& sweep) {
    const Region& old = *sweep.regions[0];
    Region* body = b.region(std::array{Type(DType::I64)}, [&](ValueSpan index) {
      Values point = strip_->point;
      point[strip_->axis] = index[0];
      replace(old.arguments, point);
      return splice(old);
    });
    Value* end = min(expr(sweep.operands[(2 * strip_->axis) + 1]), strip_->end);
    b.parallel({strip_->point[strip_->axis], end}, body, sweep.attributes);
  }

  std::vector<int> uses_;
  std::optional<Strip> strip_;
};

}  // namespace

void tile_loops(Function& function, Context& context) {
  if (context.is_large || context.is_callee || !any_op(function.body(), is_free_box)) return;
  LoopRewriter::run<Tiler>(function, context);
}

}  // namespace lanewise::passes
