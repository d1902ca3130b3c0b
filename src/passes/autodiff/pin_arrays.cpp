#include "passes/autodiff/pin_arrays.h"

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "ir/arrays.h"
#include "ir/channels.h"
#include "ir/search.h"
#include "passes/analysis/loops.h"
#include "passes/autodiff/forms.h"

namespace lanewise::passes::autodiff {
namespace {

using namespace ir;

bool is_array(const Value* value) { return value->type.is_array(); }

bool is_absent(const Value* array) {
  return root_of(array)->defined_by(Opcode::NoArray) != nullptr;
}

/// For a loop's argument, the result in the same position; otherwise the array's root.
const Value* variable_of(const Value* array) {
  const Value* root = root_of(array);
  if (root->def != nullptr || is_parameter(root)) return root;
  return Channel(*root).in(root->region->parent->results);
}

/// Decides whether copies can stand in for references. A copy is as good if the old name is not
/// used again, or if nothing is written through either name for as long as the new one lasts.
class Aliasing {
 public:
  explicit Aliasing(const Function& function) {
    for (const Value* parameter : function.parameters()) {
      last_use_[parameter] = std::numeric_limits<int>::max();
    }
    survey(function.body());
    // Handing an array to a variable that is written counts as writing it.
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (const Handover& handover : handovers_) {
        if (changed_.contains(handover.target)) has_grown |= write(handover.source, handover.time);
      }
    }
  }

  void check() {
    for (const Handover& handover : handovers_) {
      if (is_move(handover) || is_frozen(handover)) continue;
      throw Refusal{handover.target->def->site,
                    "a loop or branch that gives a second name to an array that is written",
                    "bind the name to a copy of the array"};
    }
  }

 private:
  struct Handover {
    const Value* source;
    const Value* target;
    int time;
  };

  bool is_move(const Handover& handover) {
    const auto is_twin = [&](const Handover& other) {
      return other.source == handover.source && other.time == handover.time;
    };
    return last_use_[handover.source] <= handover.time &&
           std::ranges::count_if(handovers_, is_twin) == 1;
  }

  bool is_frozen(const Handover& handover) {
    int first = handover.time;
    int last = handover.time;
    std::vector<const Value*> heirs{handover.target};
    for (std::size_t k = 0; k < heirs.size(); ++k) {
      const Op& owner = *heirs[k]->def;
      last = std::max({last, last_use_[heirs[k]], spans_.at(&owner).second});
      if (is_loop(owner.code) && !is_defined_inside(*handover.source, owner)) {
        first = std::min(first, spans_.at(&owner).first);
      }
      for (const Handover& next : handovers_) {
        const bool is_new = std::ranges::count(heirs, next.target) == 0;
        if (is_new && variable_of(next.source) == heirs[k]) heirs.push_back(next.target);
      }
    }
    const std::set<int>& writes = writes_[handover.source];
    return !changed_.contains(handover.target) &&
           writes.lower_bound(first) == writes.upper_bound(last);
  }

  void use(const Value* root) {
    last_use_[root] = std::max(last_use_[root], now_);
    used_.push_back(root);
  }

  /// Returns whether it is the first write.
  bool write(const Value* root, int time) {
    writes_[root].insert(time);
    return changed_.insert(variable_of(root)).second;
  }

  void hand_over(ValueSpan sources, const Op& op) {
    ++now_;
    for (std::size_t k = 0; k < sources.size(); ++k) {
      if (!is_array(sources[k]) || is_absent(sources[k])) continue;
      use(root_of(sources[k]));
      handovers_.push_back({root_of(sources[k]), op.results[k], now_});
    }
  }

  void survey_control(const Op& op) {
    if (is_loop(op.code)) hand_over(ValueSpan(op.operands).last(op.results.size()), op);
    const int start = ++now_;
    const std::size_t earlier_uses = used_.size();
    for (const Region* nested : op.regions) {
      survey(*nested);
      if (yields_channels(*nested)) hand_over(nested->yields, op);
    }
    spans_[&op] = {start, ++now_};
    // What a loop uses from outside, it may use again until it ends.
    for (std::size_t k = earlier_uses; k < used_.size() && is_loop(op.code); ++k) {
      int& last = last_use_[used_[k]];
      if (!is_defined_inside(*used_[k], op)) last = std::max(last, now_);
    }
  }

  void survey(const Region& region) {
    for (const Op* op : region.ops) {
      ++now_;
      if (!op->regions.empty()) survey_control(*op);
      if (!op->regions.empty() || rule_of(op->code) == Rule::ArrayProperty) continue;
      for (const Value* operand : op->operands) {
        if (is_array(operand)) use(root_of(operand));
      }
      if (const Value* array = written_array(*op)) write(root_of(array), now_);
    }
  }

  int now_ = 0;
  std::unordered_map<const Op*, std::pair<int, int>> spans_;
  std::vector<const Value*> used_;
  std::unordered_map<const Value*, int> last_use_;
  std::unordered_map<const Value*, std::set<int>> writes_;
  /// The variables through which, or through whose heirs, something is written.
  std::unordered_set<const Value*> changed_;
  std::vector<Handover> handovers_;
};

class Pinner : public Rewriter {
 public:
  Pinner(const Function& source, Builder& builder) : Rewriter(source, builder) {
    walk(source.body(), [&](const Op& op) {
      if (op.code == Opcode::View) viewed_.insert(variable_of(op.operands[0]));
    });
  }

 private:
  /// Builds, ahead of `op`, a number that is worked out inside it.
  Value* early(const Value* number, const Op& op) {
    if (!is_defined_inside(*number, op)) return map(number);
    const Op* def = number->def;
    if (def != nullptr && def->code == Opcode::Extent) {
      return early_extent(def->operands[0], static_cast<int>(def->attributes.immediate), op);
    }
    if (def == nullptr || !is_elementwise(def->code)) {
      throw Refusal{op.site, "a loop or branch that makes an array whose shape it decides itself"};
    }
    Values operands;
    for (const Value* operand : def->operands) operands.push_back(early(operand, op));
    return b.value(def->code, operands, number->type, def->attributes);
  }

  Value* early_extent(const Value* array, int axis, const Op& op) {
    if (is_absent(array)) return b.zero(DType::I64);
    if (array->def != &op && !is_defined_inside(*array, op)) return b.extent(map(array), axis);
    if (const Value* given = given_extent(array, axis)) return early(given, op);
    const Value* variable = variable_of(array);
    const Op& owner = *variable->def;
    const Value* first = Channel(*variable).first_source();
    const Value* second = Channel(*variable).second_source();
    if (!is_absent(first) && !is_loop(owner.code) && &owner == &op) {
      return b.select(map(op.operands[0]), early_extent(first, axis, op),
                      early_extent(second, axis, op));
    }
    if (!open_.insert(variable).second) return b.zero(DType::I64);
    Value* extent = early_extent(is_absent(first) ? second : first, axis, op);
    open_.erase(variable);
    return extent;
  }

  Value* make_buffer(const Value* variable, const Op& op) {
    const ArrayType& type = variable->type.array();
    Values extents;
    for (int axis = 0; axis < type.rank(); ++axis) {
      extents.push_back(max(Expr(b, early_extent(variable, axis, op)), 0));
      if (type.axes[axis].extent != kDynamic)
        extents.back() = b.integer(DType::I64, type.axes[axis].extent);
    }
    // Views of the variable may rely on the strides that its type gives.
    for (const Order order : {Order::C, Order::Fortran}) {
      Value* buffer = alloc(b, type.dtype, type.element, extents, order);
      const auto agree = [](const Axis& a, const Axis& c) {
        return a.stride == kDynamic || a.stride == c.stride;
      };
      if (!viewed_.contains(variable) ||
          std::ranges::equal(type.axes, buffer->type.array().axes, agree)) {
        return buffer;
      }
    }
    throw Refusal{op.site, "a loop or branch that rebinds a name to a slice", "bind it to a copy"};
  }

  /// Copies the arrays into their buffers, as if all at once, and returns the other values.
  Values hand_over(Values sources, const Values& buffers) {
    Values numbers;
    for (std::size_t k = 0; Value*& source : sources) {
      Value* buffer = buffers[k++];
      if (buffer == nullptr) numbers.push_back(source);
      if (buffer == nullptr || is_absent(source) || source == buffer) {
        source = nullptr;
      } else if (std::ranges::count(buffers, root_of(source)) != 0) {
        Value* spare = alloc(b, source->dtype(), source->type.shape(), extents_of(b, source));
        copy_elements(b, spare, std::exchange(source, spare));
      }
    }
    for (std::size_t k = 0; k < sources.size(); ++k) {
      if (sources[k] == nullptr) continue;
      for (int axis = 0; axis < buffers[k]->type.array().rank(); ++axis) {
        b.check(equal(Expr(b, b.extent(sources[k], axis)), b.extent(buffers[k], axis)),
                "cannot differentiate a loop or branch that changes the shape of an array");
      }
      copy_elements(b, buffers[k], sources[k]);
    }
    return numbers;
  }

  /// Gives each array its buffer, and returns the other values.
  Values bind(ValueSpan old, const Values& buffers) {
    Values numbers;
    for (std::size_t k = 0; k < old.size(); ++k) {
      if (!is_array(old[k])) numbers.push_back(old[k]);
      if (is_array(old[k])) replace(old[k], buffers[k - (old.size() - buffers.size())]);
    }
    return numbers;
  }

  void rewrite(const Op& op) override {
    if (!carries_arrays(op)) return void(copy(op));
    Values buffers;
    for (const Value* result : op.results) {
      buffers.push_back(is_array(result) ? make_buffer(result, op) : nullptr);
    }
    const std::size_t carried = is_loop(op.code) ? buffers.size() : 0;
    const Values operands = concat(map(ValueSpan(op.operands).first(op.operands.size() - carried)),
                                   hand_over(map(ValueSpan(op.operands).last(carried)), buffers));
    std::vector<Region*> regions;
    for (const Region* old : op.regions) {
      regions.push_back(b.region([&] {
        copy_arguments(bind(old->arguments, buffers), &b.current_region());
        const Values yields = splice(*old);
        b.yield(yields_channels(*old) ? hand_over(yields, buffers) : yields);
      }));
    }
    const Values numbers = bind(op.results, buffers);
    replace(numbers,
            b.create(op.code, operands, types_of(numbers), op.attributes, regions)->results);
  }

  std::unordered_set<const Value*> viewed_;
  std::unordered_set<const Value*> open_;  ///< The variables whose extents are being sought.
};

}  // namespace

void pin_arrays(Function& function) {
  if (!any_op(function.body(), carries_arrays)) return;
  Aliasing(function).check();
  rewrite_with<Pinner>(function);
}

}  // namespace lanewise::passes::autodiff
