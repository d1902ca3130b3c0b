#include "passes/sparse/activators.h"

#include <algorithm>
#include <set>

#include "passes/sparse/stencils.h"

namespace lanewise::passes::sparse {
namespace {

using namespace ir;

/// A loop that writes more cells than this activates them through calls.
constexpr std::size_t kMaxInlineActivations = 4;

std::size_t count_written_cells(const Op& loop) {
  std::set<Values> cells;
  walk_inside(loop, [&](const Op& op) {
    if (!is_access(op.code) || sparsity_of(op.operands[0]) == nullptr) return;
    const Access access(op);
    if (access.value != nullptr) cells.emplace(access.indices.begin(), access.indices.end());
  });
  return cells.size();
}

/// Whether activating a cell at the end of these levels involves a parameter.
bool is_needed(const Value& parameter, Levels levels) {
  const Sparsity* sparsity = sparsity_of(&parameter);
  if (sparsity == nullptr) return false;
  using enum Sparsity::Role;
  return (sparsity->role == Entries || sparsity->role == Ledger || sparsity->role == Frozen) &&
         std::ranges::count(levels, sparsity->levels.back().node, &Level::node) != 0;
}

}  // namespace

Activation choose_activation(const Op& loop, const Op* domain_test) {
  if (count_written_cells(loop) <= kMaxInlineActivations) return Activation::Inline;
  return minds_activity(loop, domain_test) ? Activation::ByCall : Activation::ByCallInAnyOrder;
}

void Activators::call(const Path& path, bool in_any_order) {
  const std::size_t last = sparse_end(path.levels) - 1;
  const Levels levels = is_list(path.levels) ? path.levels : path.levels.first(last + 1);
  Values needed;
  Values arguments;
  for (std::size_t k = 0; k < parameters_.size(); ++k) {
    if (!is_needed(*parameters_[k], levels)) continue;
    needed.push_back(parameters_[k]);
    arguments.push_back(stored_[k]);
  }
  arguments = concat(std::move(arguments), ValueSpan(path.cells).first(levels.size()));

  const auto [known, is_new] = function_by_node_.try_emplace(levels[last].node);
  if (is_new) {
    Function& function = module_[known->second = module_.add("activate")];
    Builder inner(function);
    inner.site = b_.site;
    inner.bounds = Bounds::Unchecked;
    for (const Value* argument : arguments) inner.add_argument(&function.body(), argument->type);
    const ValueSpan own = function.parameters();
    const ValueSpan cells = own.last(levels.size());
    Nodes(inner, needed, own)
        .activate_all({levels, {cells.begin(), cells.end()}, inner.zero(DType::I32)});
  }
  Attributes& attributes = b_.call(module_, known->second, std::move(arguments))->attributes;
  attributes.lanes = 1;
  attributes.rare = true;
  attributes.independent = in_any_order;
}

}  // namespace lanewise::passes::sparse
