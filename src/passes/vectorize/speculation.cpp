#include "passes/vectorize/speculation.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "ir/search.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// How many stages of tests must pass before a value can be had. One that has to wait for its turn
/// in the body has none.
using Stage = std::optional<std::size_t>;

/// Whether an access after `op` may be valid only because `op` came first.
bool is_fence(const Op& op) {
  return op.code == Opcode::Swap ||
         (effect_of(op.code) == Effect::Observable && op.code != Opcode::Guard);
}

class Finder {
 public:
  Finder(const Op& loop, const Interior& interior, const Context& context)
      : loop_(loop), interior_(interior), context_(context) {
    stages_[loop.regions[0]->arguments[0]] = 0;
    for (const Op* op : loop.regions[0]->ops) {
      if (is_fence(*op) || any_op_inside(*op, is_fence)) break;
      visit(*op);
    }
  }

  std::vector<Values> tests;

 private:
  [[nodiscard]] Stage stage_of(ValueSpan values) const {
    std::size_t latest = 0;
    for (const Value* value : values) {
      if (!is_defined_inside(*value, loop_)) continue;
      const auto found = stages_.find(value);
      if (found == stages_.end()) return std::nullopt;
      latest = std::max(latest, found->second);
    }
    return latest;
  }

  /// Whether the interior leaves nothing to test.
  [[nodiscard]] bool is_settled(const Value* condition) const {
    if (!is_defined_inside(*condition, loop_) || interior_.decided.contains(condition->def))
      return true;
    const Op* both = condition->defined_by(Opcode::And);
    return both != nullptr && is_settled(both->operands[0]) && is_settled(both->operands[1]);
  }

  void visit(const Op& op) {
    const Stage stage = stage_of(op.operands);
    if (effect_of(op.code) == Effect::Pure) {
      if (stage) stages_[op.result()] = *stage;
    } else if (op.code == Opcode::Read) {
      if (stage && !written_.contains(context_.alias_class(op.operands[0])))
        stages_[op.result()] = *stage + (is_settled(op.operands[2]) ? 0 : 1);
    } else if (op.code == Opcode::Guard) {
      add_test(op.operands[0]);
    } else {
      for (const Value* array : written_arrays(op)) written_.insert(context_.alias_class(array));
    }
  }

  void add_test(Value* condition) {
    const Stage stage = stage_of({&condition, 1});
    if (!stage || is_settled(condition) || !tested_.insert(condition).second) return;
    if (const Op* both = condition->defined_by(Opcode::And)) {
      for (Value* part : both->operands) add_test(part);
      return;
    }
    tests.resize(std::max(tests.size(), *stage + 1));
    tests[*stage].push_back(condition);
  }

  const Op& loop_;
  const Interior& interior_;
  const Context& context_;
  std::unordered_map<const Value*, std::size_t> stages_;
  std::unordered_set<const Value*> written_;  ///< Alias classes.
  std::unordered_set<const Value*> tested_;
};

}  // namespace

std::vector<Values> find_early_tests(const Op& loop, const Interior& interior,
                                     const Context& context) {
  std::vector<Values> tests = Finder(loop, interior, context).tests;
  std::erase(tests, Values{});
  return tests;
}

}  // namespace lanewise::passes
