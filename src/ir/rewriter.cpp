#include "ir/rewriter.h"

#include <utility>

#include "support/assert.h"

namespace lanewise::ir {
namespace {

class CallbackRewriter : public Rewriter {
 public:
  using Callback = std::function<void(Rewriter&, const Op&)>;

  CallbackRewriter(const Function& source, Builder& builder, const Callback& callback)
      : Rewriter(source, builder), callback_(callback) {}

 private:
  void rewrite(const Op& op) override { callback_(*this, op); }

  const Callback& callback_;
};

}  // namespace

Rewriter::Rewriter(const Function& source, Builder& builder)
    : b(builder), map_(source.value_count()) {}

Value* Rewriter::map(const Value* old) {
  Value*& fresh = map_[old->id];
  if (fresh == nullptr) {
    const std::optional<Scalar> constant = old->constant();
    if (!constant) LW_UNREACHABLE("a value is used before it is rewritten");
    fresh = b.constant(*constant);
  }
  return fresh;
}

Values Rewriter::map(ValueSpan old) {
  Values fresh;
  fresh.reserve(old.size());
  for (const Value* value : old) fresh.push_back(map(value));
  return fresh;
}

void Rewriter::replace(const Value* old, Value* fresh) {
  map_[old->id] = fresh;
  if (!old->name.empty() && fresh->name.empty()) fresh->name = old->name;
}

void Rewriter::replace(ValueSpan old, ValueSpan fresh) {
  for (std::size_t k = 0; k < old.size(); ++k) replace(old[k], fresh[k]);
}

Op* Rewriter::copy(const Op& op) { return copy(op, map(op.operands)); }

Op* Rewriter::copy(const Op& op, Values operands) {
  std::vector<Region*> regions;
  regions.reserve(op.regions.size());
  for (const Region* region : op.regions) regions.push_back(copy_region(*region));
  Op* fresh = b.create(op.code, std::move(operands), {}, op.attributes, regions);
  for (const Value* old : op.results) replace(old, b.function().add_result(*fresh, old->type));
  return fresh;
}

Region* Rewriter::copy_region(const Region& region) {
  Region* fresh = b.new_region();
  copy_arguments(region.arguments, fresh);
  const Builder::Inside inside(b, fresh);
  b.yield(splice(region));
  return fresh;
}

void Rewriter::copy_arguments(ValueSpan old, Region* fresh) {
  for (const Value* argument : old) replace(argument, b.add_argument(fresh, argument->type));
}

Values Rewriter::splice(const Region& region) {
  for (const Op* op : region.ops) visit(*op);
  return map(region.yields);
}

void Rewriter::visit(const Op& op) {
  const Site site = std::exchange(b.site, op.site);
  const bool fast = std::exchange(b.fast, op.attributes.fast);
  const Bounds bounds = std::exchange(b.bounds, op.attributes.bounds);
  rewrite(op);
  b.site = site;
  b.fast = fast;
  b.bounds = bounds;
}

void rewrite_ops(Function& function, const std::function<void(Rewriter&, const Op&)>& rewrite) {
  rewrite_with<CallbackRewriter>(function, rewrite);
}

Module clone(const Module& module) {
  Module result;
  for (const auto& source : module.functions) {
    Function& function = result[result.add(source->name)];
    function.task = source->task;
    Builder builder(function);
    Rewriter rewriter(*source, builder);
    rewriter.copy_arguments(source->parameters(), &function.body());
    builder.yield(rewriter.splice(source->body()));
  }
  return result;
}

}  // namespace lanewise::ir
