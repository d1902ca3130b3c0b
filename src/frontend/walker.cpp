// Dispatch on a node's class, names, and what no dialect accepts.
#include "frontend/walker.h"

#include <ranges>
#include <string_view>
#include <unordered_map>

namespace lanewise::frontend {
namespace {

struct Refusal {
  const char* construct;
  const char* advice = nullptr;
};

const std::unordered_map<std::string_view, Refusal> kRefusals{
    {"AsyncFunctionDef", {"a nested function", "define it outside, with @lw.func"}},
    {"ClassDef", {"a class definition", "define it outside"}},
    {"Delete", {"`del`"}},
    {"FunctionDef", {"a nested function", "define it outside, with @lw.func"}},
    {"Global", {"`global`", "keep what must change in a 0-D field"}},
    {"Import", {"`import`", "import at the top of the module"}},
    {"ImportFrom", {"`import`", "import at the top of the module"}},
    {"Lambda", {"`lambda`", "define a function outside, with @lw.func"}},
    {"Match", {"`match`", "use `if` and `elif`"}},
    {"Nonlocal", {"`nonlocal`", "keep what must change in a 0-D field"}},
    {"Raise", {"`raise`", "use `assert`, with lw.init(debug=True)"}},
    {"Set", {"a set", "use a tuple"}},
    {"SetComp", {"a set comprehension", "use a list comprehension"}},
    {"Starred", {"a starred expression"}},
    {"Try", {"`try`"}},
    {"TryStar", {"`try`"}},
    {"With", {"`with`"}},
    {"Yield", {"`yield`"}},
    {"YieldFrom", {"`yield`"}},
};

nb::handle find_in(nb::handle dictionary, nb::handle name) {
  return PyDict_GetItem(dictionary.ptr(), name.ptr());
}

}  // namespace

Override<Location> Walker::at(Node node) const {
  Location& location = context_.location;
  return {location, definition_.is_library ? location : Location{&definition_, node}};
}

Node Walker::visible(Node node) const {
  return definition_.is_library ? context_.location.node : node;
}

Value Walker::evaluate(Node expression) {
  const auto here = at(expression);
  context_.check_stack();
  if (!definition_.is_library) context_.count_step();
  try {
    return visit_expression(expression);
  } catch (const nb::python_error& raised) {
    context_.rethrow_here(raised);
  }
}

Value Walker::operand(Node expression) {
  const Value value = evaluate(expression);
  const auto here = at(expression);
  return read(value);
}

Flow Walker::execute(const std::vector<Node>& statements) {
  for (const Node statement : statements) {
    const auto here = at(statement);
    try {
      if (visit_statement(statement) == Flow::Leaves) return Flow::Leaves;
    } catch (const nb::python_error& raised) {
      context_.rethrow_here(raised);
    }
  }
  return Flow::Continues;
}

Value Walker::visit_expression(Node node) {
  switch (node.kind()) {
    case Syntax::Constant:
      return nb::borrow(node.get(Field::value));
    case Syntax::Name:
      return lookup(node.get(Field::id));
    case Syntax::Attribute:
      return attribute(evaluate(node[Field::value]), node);
    case Syntax::Subscript: {
      const Value object = evaluate(node[Field::value]);
      return subscript(object, operand(node[Field::slice]), node);
    }
    case Syntax::Slice: {
      Values bounds;
      for (const Field field : {Field::lower, Field::upper, Field::step}) {
        bounds.push_back(node[field] ? operand(node[field]) : nb::none());
      }
      return checked(PySlice_New(bounds[0].ptr(), bounds[1].ptr(), bounds[2].ptr()));
    }
    case Syntax::Call:
      return call(node);
    case Syntax::UnaryOp:
      return unary(node[Field::op].kind(), operand(node[Field::operand]));
    case Syntax::BinOp: {
      const Value left = operand(node[Field::left]);
      return binary(node[Field::op].kind(), left, operand(node[Field::right]));
    }
    case Syntax::BoolOp:
      return boolean_chain(node[Field::op].kind(), node.list(Field::values));
    case Syntax::Compare:
      return comparison_chain(operand(node[Field::left]), node.list(Field::ops),
                              node.list(Field::comparators));
    case Syntax::IfExp:
      return conditional(node);
    case Syntax::NamedExpr:
      assign(node[Field::target], operand(node[Field::value]), node[Field::value]);
      return operand(node[Field::target]);
    case Syntax::Tuple:
      return to_tuple(evaluate_items(node.list(Field::elts)));
    case Syntax::List:
      return to_list(evaluate_items(node.list(Field::elts)));
    case Syntax::Dict:
      return dictionary(node);
    case Syntax::ListComp:
    case Syntax::GeneratorExp:
    case Syntax::DictComp:
      return comprehension(node);
    case Syntax::JoinedStr:
      return joined_string(node);
    default:
      refuse(node);
  }
}

Flow Walker::visit_statement(Node node) {
  switch (node.kind()) {
    case Syntax::Pass:
      return Flow::Continues;
    case Syntax::Expr:
      evaluate(node[Field::value]);
      return Flow::Continues;
    case Syntax::Assign: {
      const Value value = operand(node[Field::value]);
      for (const Node target : node.list(Field::targets)) assign(target, value, node[Field::value]);
      return Flow::Continues;
    }
    case Syntax::AnnAssign:
      annotated_assign(node);
      return Flow::Continues;
    case Syntax::AugAssign:
      augmented_assign(node);
      return Flow::Continues;
    case Syntax::Assert:
      assert_(node);
      return Flow::Continues;
    case Syntax::If:
      return if_(node);
    case Syntax::For:
    case Syntax::While:
      if (!node.list(Field::orelse).empty()) {
        throw context_.error(ErrorKind::Syntax, "`else` on a loop is not supported in a kernel")
            .help("set a flag before `break`, and test it after the loop");
      }
      return node.kind() == Syntax::For ? for_(node) : while_(node);
    case Syntax::Break:
      break_();
      return Flow::Leaves;
    case Syntax::Continue:
      continue_();
      return Flow::Leaves;
    case Syntax::Return:
      return_(node);
      return Flow::Leaves;
    default:
      refuse(node);
  }
}

void Walker::refuse(Node node) const {
  const std::string name = class_name(node.object());
  const auto found = kRefusals.find(name);
  const Refusal refusal = found == kRefusals.end() ? Refusal{name.c_str()} : found->second;
  CompileError error =
      context_.error(ErrorKind::Syntax, "{} is not supported in a {}", refusal.construct,
                     context_.is_kernel ? "kernel" : "native function");
  if (refusal.advice == nullptr || !context_.is_kernel) throw std::move(error);
  throw std::move(error).help(refusal.advice);
}

Value Walker::lookup(nb::handle name) {
  for (const auto& [variable, value] : std::views::reverse(comprehension_variables_)) {
    if (variable.is(name)) return value;
  }
  if (std::optional<Value> value = local(name)) return *std::move(value);
  if (const nb::handle value = find_in(definition_.enclosing, name)) return nb::borrow(value);
  if (const nb::handle value = find_in(definition_.globals, name)) {
    if (!definition_.is_library) context_.freeze_global(definition_.globals, name, value);
    return nb::borrow(value);
  }
  if (const nb::handle value = find_in(PyEval_GetBuiltins(), name)) return nb::borrow(value);
  refuse_name(name);
}

void Walker::refuse_name(nb::handle name) const {
  CompileError error = context_.error(ErrorKind::Name, "name {} is not defined", to_repr(name));
  const Value code = definition_.function.attr("__code__");
  for (const char* variables : {"co_varnames", "co_cellvars"}) {
    if (is_true(fold_binary(Syntax::In, name, code.attr(variables)))) {
      throw std::move(error).help(
          "a variable lasts from its first assignment to the end of that block; "
          "give it a value before the block");
    }
  }
  Values known = local_names();
  for (const nb::dict& names : {definition_.enclosing, definition_.globals}) {
    for (const auto [other, value] : names) known.push_back(nb::borrow(other));
  }
  const Values close =
      items_of(nb::module_::import_("difflib").attr("get_close_matches")(name, to_list(known), 1));
  if (close.empty()) throw std::move(error);
  throw std::move(error).help(fmt::format("did you mean {}?", to_repr(close.front())));
}

}  // namespace lanewise::frontend
