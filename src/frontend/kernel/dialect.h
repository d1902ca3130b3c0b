// The kernel dialect: Taichi's rules on top of the shared walker.
//
// A variable is a slot whose type its first assignment fixes, and every block is a scope. Python
// values stay static until they meet a runtime value or are assigned.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "frontend/kernel/domain.h"
#include "frontend/kernel/state.h"
#include "frontend/walker.h"

namespace lanewise::frontend::kernel {

class Dialect final : private Walker {
 public:
  enum class Role : std::uint8_t { Kernel, Func, Library };

  Dialect(State& state, const Definition& definition, Role role)
      : Walker(state, definition), state_(state), role_(role), end_(state) {}

  /// Walks the body into the current region, given a value for each parameter. The result holds no
  /// reference.
  Value run(const Values& arguments);

 private:
  struct Variable {
    nb::handle name;
    Value value;
    /// What it is, if that forbids assigning it: "a kernel's parameter".
    const char* read_only = nullptr;
  };

  struct Loop {
    Label* break_;  ///< Null for a parallel loop.
    Label* continue_;
  };

  /// A `return`, with what it takes to add ops ahead of its jump later.
  struct Return {
    Value value;
    ir::Op* jump;
    Location location;
    std::vector<Lifetime> lifetimes;
  };

  // expressions.cpp
  Value read(const Value& value) override;
  Value iterable(const Value& value) override;
  Value unary(Syntax op, const Value& x) override;
  Value binary(Syntax op, const Value& a, const Value& b) override;
  Value logical(Syntax op, const Value& left, const Lazy& right) override;
  Value conditional(Node expression) override;
  Value attribute(const Value& object, Node expression) override;
  Value subscript(const Value& object, const Value& index, Node expression) override;
  Value call(Node expression) override;
  Value formatted(const nb::list& pieces) override;
  Value implicit_super();
  Value choose(ir::Value* condition, const Lazy& then, const Lazy& otherwise);
  /// The truth of a static condition.
  std::optional<bool> known_truth(const Value& condition) const;
  /// Whether the expression just evaluated is `lw.static(...)`, or statically chose such a call.
  [[nodiscard]] bool is_marked_static(Node expression) const { return expression == last_static_; }

  // variables.cpp
  std::optional<Value> local(nb::handle name) override;
  [[nodiscard]] Values local_names() const override;
  void assign(Node target, const Value& value, Node source) override;
  void annotated_assign(Node statement) override;
  void augmented_assign(Node statement) override;
  Variable* find(nb::handle name);
  [[nodiscard]] bool is_in_this_block(const Variable& variable) const;
  Flow in_block(const std::function<Flow()>& walk);
  Value storage_for(const Value& value, nb::handle name);
  void assign_name(Node target, const Value& value, bool is_static);
  Value evaluate_target(Node target);

  // statements.cpp
  void assert_(Node statement) override;
  Flow if_(Node statement) override;
  void return_(Node statement) override;
  Flow block(const std::vector<Node>& statements);
  ir::Value* condition_of(Node test, const Value& value);
  /// Whether the return annotation alone fixes the result's type.
  [[nodiscard]] bool is_typed() const { return role_ == Role::Kernel || definition_.is_real; }
  Value convert_result(const Value& value, nb::handle annotation);
  Value merge_results(const Values& values);
  Value merge_structs(const Values& values);

  // loops.cpp
  Flow for_(Node statement) override;
  Flow while_(Node statement) override;
  void break_() override;
  void continue_() override;
  Flow do_while(Node statement, const Value& flag);
  Flow unroll(Node statement, const Value& items);
  void runtime_for(Node statement, const Domain& domain);
  void bind_indices(Node target, const Domain& domain, const ir::Values& counters);
  /// Walks a loop's body in a block that `bind` begins.
  Flow iteration(Node loop, Label* break_label, const std::function<void()>& bind);

  State& state_;
  Role role_;
  std::vector<Variable> variables_;
  std::size_t block_start_ = 0;
  std::vector<Loop> loops_;
  Label end_;
  std::vector<Return> returns_;
  Node last_static_;
};

}  // namespace lanewise::frontend::kernel
