#include "passes/gpu/keep_on_device.h"

#include <algorithm>
#include <utility>

#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/analysis/loops.h"
#include "passes/remove_dead_code.h"

namespace lanewise::passes {
namespace {

using namespace ir;

bool carries_on_host(const Op& op) {
  return !op.regions.empty() && !op.results.empty() && is_for_host(op);
}

/// The values that depend on a read.
class Derived {
 public:
  explicit Derived(const Function& function) : flags_(function.value_count()) {
    while (std::exchange(has_changed_, false))
      walk(function.body(), [&](const Op& op) { spread(op); });
  }

  bool operator[](const Value* value) const { return flags_[value->id]; }

 private:
  void mark(const Value* value) {
    has_changed_ = has_changed_ || !flags_[value->id];
    flags_[value->id] = true;
  }

  void spread(const Op& op) {
    const auto is_derived = [&](const Value* value) { return (*this)[value]; };
    const std::size_t count = op.results.size();
    if (op.regions.empty() || !is_for_host(op)) {
      const bool is_pure = effect_of(op.code) == Effect::Pure;
      if (works_on_whole_arrays(op) || (is_pure && std::ranges::none_of(op.operands, is_derived)))
        return;
      for (const Value* result : op.results) mark(result);
      return;
    }
    const bool is_if = op.code == Opcode::If;
    const ValueSpan first = ValueSpan(is_if ? op.regions[0]->yields : op.operands).last(count);
    for (std::size_t k = 0; k < count; ++k) {
      if (!is_derived(first[k]) && !is_derived(op.regions.back()->yields[k])) continue;
      mark(op.results[k]);
      for (const Region* region : op.regions) {
        if (!is_if) mark(ValueSpan(region->arguments).last(count)[k]);
      }
    }
  }

  std::vector<bool> flags_;
  bool has_changed_ = true;
};

/// The channels stay as they are, but nothing uses them, so they are dead code.
class Demoter : public Rewriter {
 public:
  Demoter(const Function& source, Builder& builder) : Rewriter(source, builder), derived_(source) {}

 private:
  void rewrite(const Op& op) override {
    if (!carries_on_host(op)) return void(copy(op));
    const std::size_t count = op.results.size();
    Values slots(count);
    for (std::size_t k = 0; k < count; ++k) {
      const Value* result = op.results[k];
      if (derived_[result] && result->type.is_scalar() && is_float(result->dtype()))
        slots[k] = b.slot(result->type);
    }
    const bool is_if = op.code == Opcode::If;
    const Values operands = map(op.operands);
    if (!is_if) write(slots, ValueSpan(operands).last(count));
    std::vector<Region*> regions;
    for (const Region* old : op.regions) {
      regions.push_back(b.region(types_of(old->arguments), [&](ValueSpan arguments) {
        replace(old->arguments, arguments);
        if (!is_if) read(slots, ValueSpan(old->arguments).last(count));
        Values yields = splice(*old);
        if (is_if || old == op.regions.back()) write(slots, yields);
        return yields;
      }));
    }
    replace(op.results,
            b.create(op.code, operands, types_of(op.results), op.attributes, regions)->results);
    read(slots, op.results);
  }

  void write(const Values& slots, ValueSpan values) {
    for (std::size_t k = 0; k < slots.size(); ++k) {
      if (slots[k] != nullptr) b.write(slots[k], b.zero(DType::I32), values[k]);
    }
  }

  void read(const Values& slots, ValueSpan old) {
    for (std::size_t k = 0; k < slots.size(); ++k) {
      if (slots[k] != nullptr) replace(old[k], b.read(slots[k], b.zero(DType::I32), old[k]->type));
    }
  }

  Derived derived_;
};

}  // namespace

void keep_on_device(Module& module) {
  Function& host = module.entry();
  if (!any_op(host.body(), carries_on_host)) return;
  rewrite_with<Demoter>(host);
  remove_dead_code(host);
}

}  // namespace lanewise::passes
