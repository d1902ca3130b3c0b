// One activation of a function under NumPy's rules.
//
// A variable is a name for a value, and the IR is built directly in SSA form: a branch or loop
// carries the variables that differ between its paths. `break`, `continue` and `return` set a
// variable too, and what follows them runs under a test of it. A variable is dropped at its last
// use, so an array's holders tell exactly whether anything can read it again.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "frontend/numpy/forms.h"
#include "frontend/numpy/state.h"
#include "frontend/walker.h"

namespace lanewise::frontend::numpy {

/// Besides the user's names, it has `kExit` and `kResult`; "?x", which is false while x may be
/// unbound; and "@2.x" once the attribute x of input 2 has been assigned.
using Variables = std::map<std::string, Value>;

inline constexpr const char* kExit = ".exit";
inline constexpr const char* kResult = ".result";

/// The values of `kExit`.
enum class Exit : std::uint8_t { None, Continue, Break, Return };

/// Thrown out of a call that is sure to raise, once the code that raises is built, so that nothing
/// is walked which would use its result.
class Unreachable : public std::exception {};

std::string attribute_variable(int input, const std::string& name);

class Dialect final : public Walker {
 public:
  Dialect(State& state, const Definition& definition);

  /// Takes a value for each parameter, and returns the result.
  Value run(Values arguments);
  [[nodiscard]] const Variables& variables() const { return variables_; }
  [[nodiscard]] bool is_library() const { return definition_.is_library; }
  [[nodiscard]] nb::handle function() const { return definition_.function; }
  /// Whether this is, or was called from, an activation of `definition`.
  [[nodiscard]] bool is_within(const Definition& definition) const;

 private:
  using Walk = std::function<Flow()>;
  /// Builds one iteration from the loop's own region arguments, and gives their next values.
  using Iteration = std::function<ir::Values(ir::ValueSpan)>;
  using BuildLoop = std::function<ir::Op*(const ir::Values& initial, ir::Region* body)>;

  // ---- variables.cpp
  Value read(const Value& value) override;
  std::optional<Value> local(nb::handle name) override;
  [[nodiscard]] Values local_names() const override;
  void bind(const std::string& name, Value value);
  /// Drops the user's variables that are not in the set.
  void keep_only(nb::handle names);
  void assign(Node target, const Value& value, Node source) override;
  void assign_owned(Node target, Value value);
  void assign_item(const Value& object, const Value& key, Value value);
  void assign_attribute(const Value& object, nb::handle name, const Value& value);
  void plain_assign(Node statement);
  void annotated_assign(Node statement) override;
  void augmented_assign(Node statement) override;
  Value update(Syntax op, Value target, Value operand);

  // ---- expressions.cpp
  Value iterable(const Value& value) override;
  Value unary(Syntax op, const Value& x) override;
  Value binary(Syntax op, const Value& a, const Value& b) override;
  Value logical(Syntax op, const Value& left, const Lazy& right) override;
  Value conditional(Node expression) override;
  Value attribute(const Value& object, Node expression) override;
  Value subscript(const Value& object, const Value& index, Node expression) override;
  Value call(Node expression) override;
  Value formatted(const nb::list& pieces) override;
  Value operate(Syntax op, Values operands);
  Value instance_attribute(const Value& object, nb::handle name);
  Value choose(ir::Value* condition, const Lazy& then, const Lazy& otherwise);

  // ---- raising.cpp
  void assert_(Node statement) override;
  void raise_(Node statement, ir::Value* unless);
  void fail_unless(ir::Value* condition, nb::handle exception, Node message);

  // ---- statements.cpp
  Flow block(std::span<const Node> statements);
  Flow statement(Node node);
  /// Walks `rest` for the paths that have not left.
  Flow unless_left(const Walk& rest);
  Flow branch(ir::Value* condition, const Walk& then, const Walk& otherwise);
  Flow if_(Node statement) override;
  /// Ends a path on which an exception has been raised.
  Flow abandon();
  void leave(Exit exit);
  void break_() override { leave(Exit::Break); }
  void continue_() override { leave(Exit::Continue); }
  void return_(Node statement) override;
  /// Null if the variable has no value on this path.
  [[nodiscard]] Value value_in(const Variables& variables, const std::string& name) const;

  // ---- loops.cpp
  Flow for_(Node statement) override;
  Flow while_(Node statement) override;
  Flow unroll(Node loop, std::span<const Value> items);
  Flow count_through(Node loop, const Value& sequence);
  void walk_iteration(Node loop);
  void repeat(Node loop, std::span<const ir::Type> own, const Iteration& iteration,
              const BuildLoop& build);
  ir::Op* build_while(ir::Values initial, ir::Region* body);
  Flow finish_loop(Node loop);
  ir::Value* has_exit(Exit exit);
  void clear_exit(Exit exit);

  State& state_;
  Dialect* caller_;
  std::size_t depth_;  ///< The scopes around the call.
  Variables variables_;
  std::map<std::string, int> uses_left_;  ///< Of the variables that the current statement ends.
};

/// "'x'" or "the result", for messages.
std::string subject_of(const std::string& variable);
inline bool is_users(const std::string& variable) {
  return variable[0] != '.' && variable[0] != '@' && variable[0] != '?';
}

}  // namespace lanewise::frontend::numpy
