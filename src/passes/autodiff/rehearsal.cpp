#include "passes/autodiff/rehearsal.h"

#include <fmt/core.h>

#include <unordered_set>

#include "ir/arrays.h"
#include "ir/search.h"
#include "support/verbatim.h"

namespace lanewise::passes::autodiff {
namespace {

using namespace ir;

constexpr const char* kOverwriteHelp =
    "record the call on an lw.ad.Tape, which saves the old values, or write to another array";

}  // namespace

Rehearsal::Rehearsal(const Plan& plan, Builder& builder, const Values& parameters)
    : Replayer(plan.function, builder), plan_(plan) {
  replace(plan.function.parameters(), parameters);
}

void Rehearsal::run(const Slice& slice) {
  for (const Op* op : slice.ops()) {
    const Value* written = written_array(*op);
    const Value* root = written != nullptr ? root_of(written) : nullptr;
    if (root == nullptr || !is_parameter(root) || copies_.contains(root)) continue;
    Value* original = map(root);
    Value* copy = alloc(b, root->dtype(), root->type.shape(), extents_of(b, original));
    if (is_viewed(plan_.function, root)) check_same_strides(b, copy, original);
    copy_elements(b, copy, original);
    copies_[root] = copy;
  }
  replay(plan_.function.body(), slice);
}

Value* Rehearsal::current(const Value* array) {
  const auto found = copies_.find(root_of(array));
  return found == copies_.end() ? map(array) : rebase(*this, array, found->second);
}

void Rehearsal::replay_op(const Op& op) {
  const Effect effect = effect_of(op.code);
  if (effect != Effect::Reads && effect != Effect::Writes) return void(copy(op));
  Values operands = map(op.operands);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Value* array = op.operands[k];
    if (array->type.is_array() && !plan_.is_direct({&op, array})) operands[k] = current(array);
  }
  if (is_access(op.code)) {
    std::ranges::copy(subscripts_for(*this, op, operands[0]), operands.begin() + 1);
  }
  copy(op, operands);
}

bool is_viewed(const Function& function, const Value* parameter) {
  return any_op(function.body(), [&](const Op& op) {
    return op.code == Opcode::View && op.operands[0] == parameter;
  });
}

void check_overwrites(Plan& plan, Builder& b, const Values& parameters, const SiteTable& sites) {
  std::unordered_set<const Op*> watched;
  Slice slice(plan.function.body());
  // Finding the places may need further reads, which must not be overwritten either.
  for (std::size_t k = 0; k < plan.overwrites.size(); ++k) {
    const auto [read, write, is_sure] = plan.overwrites[k];
    if (is_sure || !is_parameter(read.array) || !is_parameter(write->operands[0]) ||
        !is_access(read.op->code) || !is_access(write->code)) {
      throw Refusal{write->site, "a write to {} that overwrites a value which the gradient needs",
                    kOverwriteHelp};
    }
    for (const Op* op : {read.op, write}) {
      if (watched.insert(op).second) slice.need_place(*op);
    }
    if (k + 1 == plan.overwrites.size()) plan.complete(slice);
  }

  Rehearsal rehearsal(plan, b, parameters);
  std::unordered_map<const Value*, Value*> marks;
  for (const Overwrite& overwrite : plan.overwrites) {
    const Value* array = overwrite.read.array;
    if (marks.contains(array)) continue;
    marks[array] = alloc(b, DType::U1, array->type.shape(), extents_of(b, rehearsal.map(array)));
    clear(b, marks[array]);
  }
  rehearsal.on_reaching = [&](const Op& op) {
    if (!watched.contains(&op)) return;
    Value* mark = marks.at(op.operands[0]);
    const Values subscripts = subscripts_for(rehearsal, op, mark);
    if (op.code == Opcode::Load) {
      return b.store(mark, subscripts, b.integer(op.result()->type.with_dtype(DType::U1), 1));
    }
    const std::string message =
        fmt::format("this write to {} overwrites a value which the gradient needs; {}",
                    verbatim(sites[op.site].subject), kOverwriteHelp);
    for (Value* was_read : b.components(b.load(mark, subscripts))) {
      b.check(~Expr(b, was_read), message);
    }
  };
  rehearsal.run(slice);
}

}  // namespace lanewise::passes::autodiff
