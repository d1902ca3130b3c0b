// The walker's expressions that have many parts: displays, comprehensions, chains and f-strings.
#include <algorithm>

#include "frontend/walker.h"

namespace lanewise::frontend {

void Walker::for_each(const Value& items, const std::function<bool(const Value&)>& visit) {
  const Value iterator = checked(PyObject_GetIter(iterable(items).ptr()));
  while (const Value item = nb::steal(PyIter_Next(iterator.ptr()))) {
    context_.count_expansion();
    if (!visit(item)) return;
  }
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
}

void Walker::unpack(Node target, const Value& value, const BindTarget& bind) {
  const auto here = at(target);
  const Syntax kind = target.kind();
  if (kind == Syntax::Starred) refuse(target);
  if (kind != Syntax::Tuple && kind != Syntax::List) {
    bind(target, value);
    return;
  }
  const std::vector<Node> targets = target.list(Field::elts);
  const Symbol* symbol = as_symbol(value);
  if (symbol != nullptr ? symbol->type.is_scalar() : !nb::hasattr(value, "__iter__")) {
    throw context_.error(ErrorKind::Syntax, "cannot unpack {}", describe(value));
  }
  // Every item is read before any target changes.
  Values items;
  for_each(value, [&](const Value& item) {
    items.push_back(read(item));
    return true;
  });
  for (const Node part : targets) {
    if (part.kind() == Syntax::Starred) refuse(part);
  }
  if (items.size() != targets.size()) {
    throw context_.error(ErrorKind::Syntax, "cannot unpack {} values into {} targets", items.size(),
                         targets.size());
  }
  for (std::size_t k = 0; k < items.size(); ++k) unpack(targets[k], items[k], bind);
}

Values Walker::evaluate_items(const std::vector<Node>& nodes, bool keep_references) {
  Values items;
  for (const Node node : nodes) {
    if (node.kind() != Syntax::Starred) {
      items.push_back(keep_references ? evaluate(node) : operand(node));
      continue;
    }
    for_each(evaluate(node[Field::value]), [&](const Value& item) {
      items.push_back(keep_references ? item : read(item));
      return true;
    });
  }
  return items;
}

Arguments Walker::evaluate_arguments(Node call, bool keep_references) {
  Arguments arguments{evaluate_items(call.list(Field::args), keep_references)};
  for (const Node keyword : call.list(Field::keywords)) {
    const Node value = keyword[Field::value];
    nb::dict given;
    if (const nb::handle name = keyword.get(Field::arg); name.is_none()) {
      merge_into(given, value);
    } else {
      given[name] = keep_references ? evaluate(value) : operand(value);
    }
    for (const auto [name, argument] : given) {
      if (arguments.keywords.contains(name)) {
        throw context_.error(ErrorKind::Syntax, "multiple values for {}", to_repr(name));
      }
      arguments.keywords[name] = argument;
    }
  }
  return arguments;
}

void Walker::merge_into(const nb::dict& target, Node mapping) {
  if (PyDict_Update(target.ptr(), operand(mapping).ptr()) < 0) throw nb::python_error();
}

Value Walker::dictionary(Node node) {
  const std::vector<Node> keys = node.list(Field::keys);
  const std::vector<Node> values = node.list(Field::values);
  nb::dict result;
  for (std::size_t k = 0; k < keys.size(); ++k) {
    if (keys[k]) {
      const Value key = operand(keys[k]);
      result[key] = operand(values[k]);
    } else {
      merge_into(result, values[k]);
    }
  }
  return result;
}

Value Walker::comprehension(Node node) {
  const std::vector<Node> clauses = node.list(Field::generators);
  if (node.kind() == Syntax::DictComp) {
    nb::dict result;
    generate(clauses, [&] {
      const Value key = operand(node[Field::key]);
      result[key] = operand(node[Field::value]);
    });
    return result;
  }
  nb::list result;
  generate(clauses, [&] { result.append(operand(node[Field::elt])); });
  return result;
}

void Walker::generate(std::span<const Node> clauses, const std::function<void()>& emit) {
  if (clauses.empty()) {
    emit();
    return;
  }
  const Node clause = clauses.front();
  const std::vector<Node> filters = clause.list(Field::ifs);
  const auto passes = [&] {
    return std::ranges::all_of(filters, [&](Node filter) {
      const Value verdict = operand(filter);
      if (!is_symbol(verdict)) return is_true(verdict);
      const auto here = at(filter);
      throw context_.error(ErrorKind::Type, "a comprehension's filter must be static");
    });
  };
  const std::size_t outer = comprehension_variables_.size();
  for_each(evaluate(clause[Field::iter]), [&](const Value& item) {
    unpack(clause[Field::target], item, [&](Node target, const Value& value) {
      if (target.kind() != Syntax::Name) refuse(target);
      comprehension_variables_.emplace_back(target.get(Field::id), value);
    });
    if (passes()) generate(clauses.subspan(1), emit);
    comprehension_variables_.resize(outer);
    return true;
  });
}

Value Walker::boolean_chain(Syntax op, std::span<const Node> operands) {
  Value first = operand(operands.front());
  if (operands.size() == 1) return first;
  return logical(op, first, [&] { return boolean_chain(op, operands.subspan(1)); });
}

Value Walker::comparison_chain(const Value& left, std::span<const Node> ops,
                               std::span<const Node> rest) {
  const Value right = operand(rest.front());
  Value verdict = binary(ops.front().kind(), left, right);
  if (ops.size() == 1) return verdict;
  return logical(Syntax::And, verdict,
                 [&] { return comparison_chain(right, ops.subspan(1), rest.subspan(1)); });
}

Value Walker::joined_string(Node node) {
  nb::list pieces;
  for (const Node part : node.list(Field::values)) {
    if (part.kind() != Syntax::FormattedValue) {
      pieces.append(nb::make_tuple(evaluate(part), ""));
      continue;
    }
    Value value = operand(part[Field::value]);
    const int conversion = part.integer(Field::conversion);
    if (conversion > 0 && !holds_symbol(value)) {
      const auto convert = conversion == 's'   ? PyObject_Str
                           : conversion == 'a' ? PyObject_ASCII
                                               : PyObject_Repr;
      value = checked(convert(value.ptr()));
    }
    const Value spec = part[Field::format_spec] ? evaluate(part[Field::format_spec]) : nb::str("");
    if (!PyUnicode_Check(spec.ptr())) {
      throw context_.error(ErrorKind::Type, "a format spec must be static");
    }
    pieces.append(nb::make_tuple(value, spec));
  }
  if (holds_symbol(pieces)) return formatted(pieces);
  nb::list strings;
  for (const nb::handle piece : pieces) {
    strings.append(checked(PyObject_Format(piece[0].ptr(), piece[1].ptr())));
  }
  return nb::str("").attr("join")(strings);
}

}  // namespace lanewise::frontend
