// Blocks, branches and the statements that leave them.
#include <algorithm>
#include <array>
#include <utility>

#include "frontend/numpy/dialect.h"
#include "frontend/numpy/scalars.h"

namespace lanewise::frontend::numpy {
namespace {

/// One side of a branch.
struct Arm {
  ir::Region* region;
  Flow flow = Flow::Continues;
  Variables variables{};
  std::map<std::string, Form> forms{};  ///< Of the variables that it changed.
};

/// Makes each arm say whether the variables that only one of them has are bound.
void flag_unbound(Arm& arm, const Arm& other) {
  if (arm.flow == Flow::Leaves) return;
  for (const auto& [name, value] : other.variables) {
    if (is_users(name) && !arm.variables.contains(name))
      arm.variables["?" + name] = nb::bool_(false);
  }
}

}  // namespace

Flow Dialect::statement(Node node) {
  uses_left_.clear();
  for (const auto [name, count] : nb::borrow<nb::dict>(node.object().attr("last_uses"))) {
    uses_left_[to_text(name)] = nb::cast<int>(count);
  }
  const Syntax kind = node.kind();
  const auto here = at(node);
  try {
    if (kind == Syntax::Assign) {
      plain_assign(node);
    } else if (kind == Syntax::Raise) {
      raise_(node, state_.builder().boolean(false));
      return abandon();
    } else if (kind == Syntax::For || kind == Syntax::While) {
      return kind == Syntax::For ? for_(node) : while_(node);
    } else if (kind == Syntax::Delete) {  // A name that it deletes is dead, and has been dropped.
      for (const Node target : node.list(Field::targets)) {
        if (target.kind() != Syntax::Name) throw state_.unsupported("`del` of anything but a name");
      }
    } else {
      return execute({node});
    }
  } catch (const nb::python_error& raised) {
    state_.rethrow_here(raised);
  } catch (const Unreachable&) {
    return abandon();
  }
  return Flow::Continues;
}

Flow Dialect::abandon() {
  // Attributes are written back even so, and their arrays must last until then.
  std::erase_if(variables_, [](const auto& entry) { return entry.first[0] != '@'; });
  return Flow::Leaves;
}

Flow Dialect::block(std::span<const Node> statements) {
  for (std::size_t k = 0; k < statements.size(); ++k) {
    const Value live = statements[k].object().attr("live_after");
    if (statement(statements[k]) == Flow::Leaves) {
      if (statements[k].kind() == Syntax::Break || statements[k].kind() == Syntax::Continue)
        keep_only(live);
      return Flow::Leaves;
    }
    if (as_dynamic(variables_.at(kExit)) == nullptr) {
      keep_only(live);
      continue;
    }
    if (k + 1 == statements.size()) break;
    const auto here = at(statements[k]);
    return unless_left([&] {
      keep_only(live);
      return block(statements.subspan(k + 1));
    });
  }
  return Flow::Continues;
}

Flow Dialect::unless_left(const Walk& rest) {
  ir::Value* goes_on = has_exit(Exit::None);
  if (const auto known = goes_on->constant_int()) return *known != 0 ? rest() : Flow::Leaves;
  return branch(
      goes_on,
      [&] {
        variables_[kExit] = nb::int_(0);
        return rest();
      },
      [] { return Flow::Leaves; });
}

Value Dialect::value_in(const Variables& variables, const std::string& name) const {
  if (const auto found = variables.find(name); found != variables.end()) return found->second;
  if (name[0] == '?') return variables.contains(name.substr(1)) ? nb::bool_(true) : Value();
  const auto initial = state_.initial_attributes.find(name);
  return initial == state_.initial_attributes.end() ? Value() : initial->second;
}

Flow Dialect::branch(ir::Value* condition, const Walk& then, const Walk& otherwise) {
  const Variables before = variables_;
  const auto walk = [&](const Walk& body, bool truth) {
    Arm arm{state_.builder().new_region()};
    variables_ = before;
    state_.inside({arm.region}, [&] {
      state_.z.learn(condition, truth);
      try {
        arm.flow = body();
      } catch (const Unreachable&) {
        arm.flow = abandon();
      }
      arm.variables = std::move(variables_);
      for (const auto& [name, value] : arm.variables) {
        if (!value.is(value_in(before, name))) arm.forms[name] = form_of(state_, value);
      }
    });
    for (auto& [name, form] : arm.forms) limit_to_scope(state_, form);
    return arm;
  };
  std::array arms{walk(then, true), walk(otherwise, false)};
  flag_unbound(arms[0], arms[1]);
  flag_unbound(arms[1], arms[0]);

  std::map<std::string, Form> forms;
  for (const Arm& arm : arms) {
    for (const auto& [name, value] : arm.variables) forms.try_emplace(name);
  }
  for (auto& [name, form] : forms) {
    const std::array values{value_in(arms[0].variables, name), value_in(arms[1].variables, name)};
    const auto form_in = [&](int side) {
      const auto changed = arms[side].forms.find(name);
      return changed != arms[side].forms.end() ? changed->second : form_of(state_, values[side]);
    };
    const int first = values[0].is_valid() ? 0 : 1;
    const bool is_alone = !values[1 - first].is_valid() || values[0].is(values[1]) ||
                          is_same_constant(values[0], values[1]);
    if (is_alone && (!arms[first].forms.contains(name) || !holds_dynamic(values[first]))) {
      form.value = values[first];
      continue;
    }
    form = form_in(first);
    if (!is_alone) widen(state_, form, form_in(1), subject_of(name));
  }
  for (const Arm& arm : arms) {
    state_.inside({arm.region}, [&] {
      ir::Values yields;
      for (const auto& [name, form] : forms)
        flatten(state_, form, value_in(arm.variables, name), yields);
      arm.region->yields = std::move(yields);
    });
  }
  const ir::Op* joined = state_.builder().if_(condition, arms[0].region, arms[1].region);
  variables_.clear();
  auto next = joined->results.begin();
  for (const auto& [name, form] : forms) {
    variables_[name] = rebuild(state_, form, [&](const ir::Type&) { return *next++; });
  }
  const std::array raises{!arms[0].variables.contains(kExit), !arms[1].variables.contains(kExit)};
  if (raises[0] != raises[1]) state_.z.learn(condition, raises[1]);
  return arms[0].flow == Flow::Leaves ? arms[1].flow : Flow::Continues;
}

Flow Dialect::if_(Node statement) {
  ir::Value* condition = truth_of(state_, operand(statement[Field::test]));
  const std::vector<Node> body = statement.list(Field::body);
  const std::vector<Node> orelse = statement.list(Field::orelse);
  if (const auto known = condition->constant_int()) return block(*known != 0 ? body : orelse);
  if (is_library() && body.size() == 1 && body[0].kind() == Syntax::Raise) {
    if (!state_.z.ensures(condition, false)) {
      raise_(body[0], state_.builder().apply(ir::Opcode::Not, {condition}));
      state_.z.learn(condition, false);
    }
    return block(orelse);
  }
  const auto arm = [&](const std::vector<Node>& statements) {
    return [&] {
      if (statements.empty()) keep_only(statement.object().attr("live_after"));
      return block(statements);
    };
  };
  return branch(condition, arm(body), arm(orelse));
}

void Dialect::leave(Exit exit) { variables_[kExit] = nb::int_(static_cast<int>(exit)); }

void Dialect::return_(Node statement) {
  Value result = statement[Field::value] ? operand(statement[Field::value]) : nb::none();
  variables_[kResult] = std::move(result);
  keep_only(statement.object().attr("live_after"));
  leave(Exit::Return);
}

}  // namespace lanewise::frontend::numpy
