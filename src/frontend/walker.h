// An abstract interpreter for one activation of a Python function.
//
// It runs the function's tree much as Python would, except that some values are symbols, and
// operating on those builds IR. This class has what is the same in every dialect: the order of
// evaluation, containers, comprehensions, unpacking and global names. A dialect supplies scoping,
// assignment, control flow and the meaning of operators.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "frontend/context.h"
#include "frontend/label.h"

namespace lanewise::frontend {

class Walker {
 public:
  Walker(const Walker&) = delete;
  Walker& operator=(const Walker&) = delete;
  virtual ~Walker() = default;

 protected:
  using Lazy = std::function<Value()>;
  using BindTarget = std::function<void(Node target, const Value& value)>;

  Walker(Context& context, const Definition& definition)
      : context_(context), definition_(definition) {}

  /// Moves diagnostics and sites to `node` while the result lives.
  [[nodiscard]] Override<Location> at(Node node) const;
  /// The part of the user's source that stands for `node`.
  [[nodiscard]] Node visible(Node node) const;

  /// The result may be a reference.
  Value evaluate(Node expression);
  /// `evaluate`, then `read`.
  Value operand(Node expression);
  Flow execute(const std::vector<Node>& statements);

  Arguments evaluate_arguments(Node call, bool keep_references);
  /// Calls `visit` on each item at compile time, until it returns false.
  void for_each(const Value& items, const std::function<bool(const Value&)>& visit);
  /// Splits `value` as a tuple or list target asks, and calls `bind` on each leaf.
  void unpack(Node target, const Value& value, const BindTarget& bind);

  // ---- What a dialect supplies. Operands have been read, unless they are being subscripted.

  /// The current value of a reference; anything else is returned as it is.
  virtual Value read(const Value& value) = 0;
  virtual std::optional<Value> local(nb::handle name) = 0;
  /// For suggestions.
  [[nodiscard]] virtual Values local_names() const = 0;
  /// Something that Python can iterate over.
  virtual Value iterable(const Value& value) = 0;

  virtual Value unary(Syntax op, const Value& x) = 0;
  /// Comparisons too.
  virtual Value binary(Syntax op, const Value& a, const Value& b) = 0;
  virtual Value logical(Syntax op, const Value& left, const Lazy& right) = 0;
  virtual Value conditional(Node expression) = 0;
  virtual Value attribute(const Value& object, Node expression) = 0;
  virtual Value subscript(const Value& object, const Value& index, Node expression) = 0;
  virtual Value call(Node expression) = 0;
  /// An f-string that holds a symbol, as a list of (value, format spec).
  virtual Value formatted(const nb::list& pieces) = 0;

  /// `source` is the expression that gave `value`.
  virtual void assign(Node target, const Value& value, Node source) = 0;
  virtual void annotated_assign(Node statement) = 0;
  virtual void augmented_assign(Node statement) = 0;
  virtual void assert_(Node statement) = 0;
  virtual Flow if_(Node statement) = 0;
  virtual Flow for_(Node statement) = 0;
  virtual Flow while_(Node statement) = 0;
  virtual void break_() = 0;
  virtual void continue_() = 0;
  virtual void return_(Node statement) = 0;

  Context& context_;
  const Definition& definition_;

 private:
  Value visit_expression(Node node);
  Flow visit_statement(Node node);
  [[noreturn]] void refuse(Node node) const;

  Value lookup(nb::handle name);
  [[noreturn]] void refuse_name(nb::handle name) const;
  Values evaluate_items(const std::vector<Node>& nodes, bool keep_references = false);
  void merge_into(const nb::dict& target, Node mapping);
  Value dictionary(Node node);
  Value comprehension(Node node);
  void generate(std::span<const Node> clauses, const std::function<void()>& emit);
  Value boolean_chain(Syntax op, std::span<const Node> operands);
  Value comparison_chain(const Value& left, std::span<const Node> ops, std::span<const Node> rest);
  Value joined_string(Node node);

  std::vector<std::pair<nb::handle, Value>> comprehension_variables_;
};

}  // namespace lanewise::frontend
