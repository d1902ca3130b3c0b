// A Python function as the walker needs it: its tree, its names and its parameters.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "frontend/python.h"
#include "frontend/syntax.h"
#include "support/source.h"

namespace lanewise::frontend {

class Context;

/// Mirrors a `lanewise._lang.definition.Definition`.
struct Definition {
  Definition(nb::handle original, bool is_library);

  Value original;
  Value function;
  std::string name;
  Values parameters;  ///< As `parameter_names` gives them.
  bool is_library;    ///< Its faults are reported at the user's call.
  bool is_real;       ///< Of a `lw.real_func`.
  Node tree;
  std::shared_ptr<const SourceText> text;
  int line_offset;
  nb::dict globals;
  nb::dict enclosing;    ///< The variables of enclosing functions.
  nb::dict annotations;  ///< Resolved. One that means nothing to a kernel is None.

  [[nodiscard]] SourceSpan span_of(Node node) const;
  /// The source of `node`, as far as the end of its first line.
  [[nodiscard]] std::string text_of(Node node) const;
  /// None if there is none.
  [[nodiscard]] Value annotation(nb::handle parameter) const;
};

/// The arguments of a call, as written.
struct Arguments {
  Values positional;
  nb::dict keywords;
};

/// The names of a function's parameters: positional, keyword-only, `*args`, then `**kwargs`.
Values parameter_names(nb::handle function);

/// Matches arguments and defaults to parameters as Python does, in `parameter_names` order.
Values bind_arguments(Context& context, nb::handle function, const Arguments& arguments);

}  // namespace lanewise::frontend
