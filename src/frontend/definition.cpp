#include "frontend/definition.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "frontend/context.h"

namespace lanewise::frontend {
namespace {

const PyCodeObject& code_of(nb::handle function) {
  return *reinterpret_cast<PyCodeObject*>(PyFunction_GET_CODE(function.ptr()));
}

nb::dict enclosing_variables(nb::handle original, nb::handle function) {
  auto variables = nb::borrow<nb::dict>(original.attr("enclosing_names").attr("copy")());
  PyObject* cells = PyFunction_GET_CLOSURE(function.ptr());
  if (cells == nullptr) return variables;
  const Value names = function.attr("__code__").attr("co_freevars");
  for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(cells); ++k) {
    // A cell is empty until its variable is assigned.
    if (PyObject* value = PyCell_GET(PyTuple_GET_ITEM(cells, k))) {
      variables[PyTuple_GET_ITEM(names.ptr(), k)] = nb::handle(value);
    }
  }
  return variables;
}

/// Null if the parameter has none.
nb::handle default_of(nb::handle function, int position, nb::handle name) {
  const int from_end = code_of(function).co_argcount - position;
  if (from_end <= 0) {
    PyObject* defaults = PyFunction_GET_KW_DEFAULTS(function.ptr());
    return defaults == nullptr ? nullptr : PyDict_GetItem(defaults, name.ptr());
  }
  PyObject* defaults = PyFunction_GET_DEFAULTS(function.ptr());
  if (defaults == nullptr || from_end > PyTuple_GET_SIZE(defaults)) return {};
  return PyTuple_GET_ITEM(defaults, PyTuple_GET_SIZE(defaults) - from_end);
}

}  // namespace

Definition::Definition(nb::handle original, bool is_library)
    : original(nb::borrow(original)),
      function(original.attr("function")),
      name(to_text(function.attr("__name__"))),
      parameters(parameter_names(function)),
      is_library(is_library),
      is_real(original.attr("is_real").is(Py_True)),
      globals(nb::borrow<nb::dict>(PyFunction_GET_GLOBALS(function.ptr()))),
      enclosing(enclosing_variables(original, function)) {
  const Value source = original.attr("source");
  tree = Node(source.attr("tree").ptr());
  line_offset = nb::cast<int>(source.attr("line_offset"));
  if (is_library) return;
  SourceText own{to_text(source.attr("path")), nb::cast<int>(source.attr("first_line"))};
  for (const Value& line : items_of(source.attr("lines"))) own.lines.push_back(to_text(line));
  text = std::make_shared<SourceText>(std::move(own));
  annotations = nb::borrow<nb::dict>(original.attr("annotations")());
}

SourceSpan Definition::span_of(Node node) const {
  const int line = node.integer(Field::lineno);
  const bool is_one_line = node.integer(Field::end_lineno) == line;
  return {text, line + line_offset, node.integer(Field::col_offset),
          is_one_line ? node.integer(Field::end_col_offset) : std::numeric_limits<int>::max()};
}

std::string Definition::text_of(Node node) const {
  if (!text) return {};
  const SourceSpan span = span_of(node);
  const auto index = static_cast<std::size_t>(span.line - text->first_line);
  if (index >= text->lines.size() || span.column >= std::ssize(text->lines[index])) return {};
  return text->lines[index].substr(span.column, span.end_column - span.column);
}

Value Definition::annotation(nb::handle parameter) const {
  PyObject* found = PyDict_GetItem(annotations.ptr(), parameter.ptr());
  return found == nullptr ? nb::none() : nb::borrow(found);
}

Values parameter_names(nb::handle function) {
  const PyCodeObject& code = code_of(function);
  const int count = code.co_argcount + code.co_kwonlyargcount +
                    static_cast<int>((code.co_flags & CO_VARARGS) != 0) +
                    static_cast<int>((code.co_flags & CO_VARKEYWORDS) != 0);
  const Value variables = nb::getattr(PyFunction_GET_CODE(function.ptr()), "co_varnames");
  Values names;
  for (int k = 0; k < count; ++k) names.push_back(nb::borrow(PyTuple_GET_ITEM(variables.ptr(), k)));
  return names;
}

Values bind_arguments(Context& context, nb::handle function, const Arguments& arguments) {
  const PyCodeObject& code = code_of(function);
  const Values& given = arguments.positional;
  const int named = code.co_argcount + code.co_kwonlyargcount;
  const bool takes_more = (code.co_flags & CO_VARARGS) != 0;
  const bool takes_other_keywords = (code.co_flags & CO_VARKEYWORDS) != 0;
  const auto mismatch = [&](const std::string& fault) {
    const std::string name = to_text(function.attr("__name__").attr("lstrip")("_"));
    return context.error(ErrorKind::Syntax, "{}() {}", name, fault);
  };

  const auto surplus =
      given.begin() + std::min<std::ptrdiff_t>(code.co_argcount, std::ssize(given));
  if (surplus != given.end() && !takes_more) {
    throw mismatch(fmt::format("got too many arguments: it takes {} by position, not {}",
                               code.co_argcount, given.size()));
  }
  Values bound(given.begin(), surplus);
  bound.resize(named);

  const Values names = parameter_names(function);
  nb::dict other_keywords;
  for (const auto [keyword, value] : arguments.keywords) {
    int k = code.co_posonlyargcount;
    while (k < named && !names[k].equal(keyword)) ++k;
    if (k == named) {
      if (!takes_other_keywords) throw mismatch("got an unexpected argument " + to_repr(keyword));
      other_keywords[keyword] = value;
    } else {
      if (bound[k].is_valid()) throw mismatch("got multiple values for " + to_repr(keyword));
      bound[k] = nb::borrow(value);
    }
  }
  for (int k = 0; k < named; ++k) {
    if (!bound[k].is_valid()) bound[k] = nb::borrow(default_of(function, k, names[k]));
    if (!bound[k].is_valid()) throw mismatch("is missing the argument " + to_repr(names[k]));
  }
  if (takes_more) bound.push_back(to_tuple({surplus, given.end()}));
  if (takes_other_keywords) bound.push_back(other_keywords);
  return bound;
}

}  // namespace lanewise::frontend
