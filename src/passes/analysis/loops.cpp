#include "passes/analysis/loops.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/arrays.h"
#include "ir/channels.h"
#include "ir/search.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// Whether `value` is a function of `index` alone, and differs wherever `index` does.
bool is_injective_in(const Value* value, const Value* index, const Op& loop) {
  if (value == index) return true;
  const Op* op = value->def;
  if (op == nullptr || is_float(value->dtype())) return false;
  const ValueSpan in = op->operands;
  const auto follows = [&](std::size_t k) { return is_injective_in(in[k], index, loop); };
  if (op->code == Opcode::Cast) {
    return bit_width(value->dtype()) >= bit_width(in[0]->dtype()) && follows(0);
  }
  if (op->code == Opcode::Add || op->code == Opcode::Sub) {
    if (!is_defined_inside(*in[0], loop)) return follows(1);
    return !is_defined_inside(*in[1], loop) && follows(0);
  }
  // A small factor could wrap onto an earlier element only after running far out of bounds.
  const std::int64_t factor = op->code == Opcode::Mul ? in[1]->constant_int().value_or(0) : 0;
  return factor != 0 && factor >= -64 && factor <= 64 && follows(0);
}

}  // namespace

bool is_loop(Opcode code) {
  return code == Opcode::For || code == Opcode::While || code == Opcode::Parallel;
}

std::optional<std::int64_t> constant_trips(const Op& loop, std::size_t axis) {
  const std::optional<std::int64_t> begin = loop.operands[2 * axis]->constant_int();
  const std::optional<std::int64_t> end = loop.operands[(2 * axis) + 1]->constant_int();
  std::int64_t trips = 0;
  if (!begin || !end || loop.operands[0]->dtype() == DType::U64 ||
      __builtin_sub_overflow(*end, *begin, &trips)) {
    return std::nullopt;
  }
  return std::max<std::int64_t>(trips, 0);
}

bool are_invariant(ValueSpan values, const Op& loop) {
  return std::ranges::none_of(values, [&](const Value* v) { return is_defined_inside(*v, loop); });
}

bool is_careful_sum(const Op& reduce) {
  const Value* term = reduce.operands[1];
  const Op* cast = term->defined_by(Opcode::Cast);
  return reduce.attributes.combiner == Opcode::Add && !reduce.attributes.fast &&
         term->dtype() == DType::F64 &&
         (cast == nullptr || bit_width(cast->operands[0]->dtype()) == 64);
}

bool works_on_whole_arrays(const Op& op) {
  const Rule rule = rule_of(op.code);
  return rule == Rule::Alloc || rule == Rule::Matmul || rule == Rule::Factor || carries_arrays(op);
}

bool is_for_host(const Op& op) {
  const auto is_itself = [](const Op& any) {
    return any.code == Opcode::Parallel || works_on_whole_arrays(any);
  };
  return is_itself(op) || any_op_inside(op, is_itself);
}

Opcode combiner_of(const Op& atomic) {
  return atomic.attributes.combiner == Opcode::Sub ? Opcode::Add : atomic.attributes.combiner;
}

Values written_arrays(const Op& op) {
  Values arrays;
  std::unordered_set<const Value*> seen;
  const auto note = [&](const Op& writer) {
    if (effect_of(writer.code) != Effect::Writes && rule_of(writer.code) != Rule::Call) return;
    const ValueSpan in = writer.operands;
    for (Value* operand : rule_of(writer.code) == Rule::Call ? in : in.first(1)) {
      while (const Op* view = operand->defined_by(Opcode::View)) operand = view->operands[0];
      if (operand->type.is_array() && seen.insert(operand).second) arrays.push_back(operand);
    }
  };
  note(op);
  walk_inside(op, note);
  return arrays;
}

bool cooperates(const Op& op) {
  const auto waits = [](const Op& any) {
    return any.code == Opcode::Barrier || any.code == Opcode::Shuffle;
  };
  return waits(op) || any_op_inside(op, waits);
}

std::vector<Op*> parallel_loops(const Function& function) {
  std::vector<Op*> loops;
  walk(function.body(), [&](Op& op) {
    if (op.code == Opcode::Parallel) loops.push_back(&op);
  });
  return loops;
}

bool SharedAccesses::has(Opcode code) const {
  return std::ranges::count(ops, code, &Op::code) != 0;
}

std::vector<SharedAccesses> shared_accesses(const Op& loop, const Context& context) {
  std::vector<SharedAccesses> groups;
  std::unordered_map<const Value*, std::size_t> positions;
  const auto note = [&](const Op& op, const Value* array) {
    const bool is_of_block = array->defined_by(Opcode::BlockArray) != nullptr;
    const Value* root = root_of(array);
    const bool is_new = is_local(root) || root->defined_by(Opcode::Alloc) != nullptr;
    if (!is_of_block && is_new && is_defined_inside(*root, loop)) return;
    const Value* memory = context.alias_class(array);
    const auto [entry, is_first] = positions.try_emplace(memory, groups.size());
    if (is_first) groups.push_back({.is_tangled = memory == nullptr || is_of_block});
    SharedAccesses& group = groups[entry->second];
    if (!is_access(op.code)) {
      group.is_tangled = true;
    } else {
      const bool is_another_view = !group.ops.empty() && group.ops[0]->operands[0] != array;
      if (is_another_view || is_defined_inside(*array, loop)) group.is_tangled = true;
      group.ops.push_back(&op);
    }
  };
  walk_inside(loop, [&](const Op& op) {
    const Rule rule = rule_of(op.code);
    if (!is_access(op.code) && rule != Rule::Call && rule != Rule::Matmul && rule != Rule::Factor)
      return;
    for (const Value* operand : op.operands) {
      if (operand->type.is_array()) note(op, operand);
    }
  });
  return groups;
}

bool are_disjoint_across_iterations(const std::vector<const Op*>& accesses, const Op& loop) {
  if (accesses.empty()) return true;
  const ValueSpan model = Access(*accesses.front()).indices;
  const auto all_agree_at = [&](std::size_t axis) {
    return std::ranges::all_of(accesses, [&](const Op* op) {
      return op->attributes.bounds != Bounds::Clamp && Access(*op).indices[axis] == model[axis];
    });
  };
  const auto tells_apart = [&](const Value* index) {
    for (std::size_t axis = 0; axis < model.size(); ++axis) {
      if (is_injective_in(model[axis], index, loop) && all_agree_at(axis)) return true;
    }
    return false;
  };
  for (std::size_t axis = 0; const Value* index : loop.regions[0]->arguments) {
    // An index that has one value is folded out of the subscripts.
    const bool has_one_value = loop.code == Opcode::Parallel && constant_trips(loop, axis++) == 1;
    if (!has_one_value && !tells_apart(index)) return false;
  }
  return true;
}

}  // namespace lanewise::passes
