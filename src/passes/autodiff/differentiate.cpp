#include "passes/autodiff/differentiate.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/arrays.h"
#include "ir/effects.h"
#include "ir/limits.h"
#include "passes/autodiff/forward.h"
#include "passes/autodiff/prepare.h"
#include "passes/autodiff/rehearsal.h"
#include "passes/autodiff/reverser.h"
#include "passes/autodiff/transpose_sums.h"
#include "passes/hoist_invariants.h"
#include "passes/remove_dead_code.h"
#include "passes/simplify/simplify.h"
#include "support/compile_error.h"
#include "support/in_parallel.h"

namespace lanewise::passes::autodiff {
namespace {

using namespace ir;

void explaining_refusals(const SiteTable& sites, const std::function<void()>& work) {
  try {
    with_large_stack(work);
  } catch (const OverLimit& excess) {
    throw excess.located(sites);
  } catch (const Refusal& refusal) {
    const SiteInfo& site = sites[refusal.site];
    const std::string subject = site.subject.empty() ? "an array" : site.subject;
    CompileError error(
        CompileError::Kind::General, site.span,
        "cannot differentiate " + fmt::format(fmt::runtime(refusal.reason), subject));
    throw refusal.help.empty() ? std::move(error) : std::move(error).help(refusal.help);
  }
}

bool has_fast_ops(const Function& function) {
  bool found = false;
  walk(function.body(), [&](const Op& op) { found = found || op.attributes.fast; });
  return found;
}

bool is_extreme(Use read) { return is_phantom(*read.op); }

}  // namespace

Differentiator::Differentiator(const Module& module, const SiteTable& sites, Request request)
    : sites_(sites), request_(std::move(request)), function_(module.entry().name) {
  std::vector<bool> has_companion;
  for (const auto& companion : request_.companions) has_companion.push_back(companion.has_value());
  for (const auto& [alias, original] : request_.aliases) has_companion[alias] = false;
  for (const auto& seed : request_.seeds) {
    if (seed) has_companion.push_back(true);
  }
  try {
    explaining_refusals(sites, [&] {
      function_ = prepare(module, request_);
      activity_.emplace(function_, has_companion);
    });
  } catch (const CompileError&) {
    if (std::ranges::count(has_companion, true) != 0) throw;
    survey_opaque(module);
    return;
  }
  survey();
}

void Differentiator::survey() {
  std::vector<Use> reads;
  std::vector<Use> writes;
  walk(function_.body(), [&](const Op& op) {
    std::ranges::copy(reads_of(op), std::back_inserter(reads));
    const Value* array = written_array(op);
    if (array == nullptr) return;
    writes.push_back({&op, array});
    is_constant_ = is_constant_ && !activity_->involves(op);
  });
  reads_ = reaches_of(function_, reads);
  writes_ = reaches_of(function_, writes);
}

/// A kernel that cannot be differentiated may still be run beside those that are.
void Differentiator::survey_opaque(const Module& module) {
  const std::vector<bool> is_written = written_parameters(module);
  function_ = Function(module.entry().name);
  for (std::size_t k = 0; const Value* parameter : module.entry().parameters()) {
    function_.add_argument(function_.body(), parameter->type);
    if (parameter->type.is_array()) reads_.push_back({function_, k, {}});
    if (is_written[k]) writes_.push_back(reads_.back());
    ++k;
  }
  needs_ = {Needs{}, Needs{}};
}

Differentiator::Parameters Differentiator::declare(Builder& b,
                                                   const std::vector<std::size_t>& twins) const {
  const Values& old = function_.parameters();
  const std::size_t count = request_.companions.size();
  Region* body = &b.function().body();
  Parameters fresh{.companions = Values(old.size()), .twins = Values(old.size())};
  for (const Value* parameter : ValueSpan(old).first(count)) {
    fresh.primals.push_back(b.add_argument(body, parameter->type, parameter->name));
  }
  for (std::size_t k = 0; k < old.size(); ++k) {
    const std::optional<Type> type = k < count ? request_.companions[k] : old[k]->type;
    if (!type) continue;
    Value* companion = b.add_argument(body, *type, old[k]->name + "_d");
    if (k >= count) fresh.primals.push_back(companion);  // Only its extents are used.
    if (!activity_.value()[old[k]]) continue;
    fresh.companions[k] = companion;
    if (std::ranges::count(twins, k) != 0)
      fresh.twins[k] = b.add_argument(body, *type, companion->name);
    if (is_viewed(function_, old[k])) check_same_strides(b, companion, fresh.primals[k]);
  }
  return fresh;
}

Module Differentiator::forward() const {
  Module module;
  Builder b(module[module.add(function_.name + "_forward")]);
  const Parameters parameters = declare(b);
  explaining_refusals(sites_, [&] {
    b.yield(
        build_forward(function_, activity_.value(), b, parameters.primals, parameters.companions));
  });
  return module;
}

Module Differentiator::reverse(Start start, std::vector<std::size_t>* twins) const {
  Module module;
  Function& function = module[module.add(function_.name + "_grad")];
  Builder b(function);
  b.fast = has_fast_ops(function_);
  explaining_refusals(sites_, [&] {
    Plan plan(function_, activity_.value(), start);
    if (twins != nullptr) *twins = plan.separable_parameters();
    const Parameters parameters =
        declare(b, twins != nullptr ? *twins : std::vector<std::size_t>());
    const Records records(plan, b, parameters.primals);
    if (start == Start::CheckedOutputs) check_overwrites(plan, b, parameters.primals, sites_);
    Reverser(plan, records, b, parameters.primals, parameters.companions, parameters.twins).run();
    // An extreme that is rehearsed must be found again, bit for bit.
    if (std::ranges::any_of(plan.reads, [&](Use read) {
          return is_extreme(read) && plan.sources.at(read) != Source::Parameter;
        })) {
      walk(function.body(), [](Op& op) { op.attributes.fast = false; });
    }
  });
  remove_dead_code(function);
  if (request_.is_for_gpu) {
    const Context context{.huge = true};
    simplify(function, context);
    hoist_invariants(function, context);
    transpose_sums(function);
  }
  return module;
}

const Needs& Differentiator::needs(Start start) {
  std::optional<Needs>& known = needs_[start == Start::Inputs ? 1 : 0];
  if (known) return *known;
  explaining_refusals(sites_, [&] {
    Plan plan(function_, activity_.value(), start);
    Function scratch("");
    Builder b(scratch);
    const Records records(plan, b, declare(b).primals);  // Measuring may need further reads.
    std::vector<Use> reads;
    std::vector<Use> writes;
    for (const auto& [read, write, is_sure] : plan.overwrites) {
      reads.push_back(read);
      writes.push_back({write, write->operands[0]});
    }
    Needs needs{reaches_of(function_, {plan.parameter_reads.begin(), plan.parameter_reads.end()})};
    needs.seeks_extremes = std::ranges::any_of(plan.parameter_reads, is_extreme);
    std::ranges::transform(reaches_of(function_, reads), reaches_of(function_, writes),
                           std::back_inserter(needs.risks),
                           [](const Reach& a, const Reach& c) { return std::pair(a, c); });
    known = std::move(needs);
  });
  return known.value();
}

}  // namespace lanewise::passes::autodiff
