#include "frontend/syntax.h"

#include <unordered_map>

#include "frontend/python.h"
#include "support/assert.h"

namespace lanewise::frontend {
namespace {

struct Names {
  std::unordered_map<const void*, Syntax> classes;
  std::vector<nb::handle> fields;

  Names() {
    const nb::module_ ast = nb::module_::import_("ast");
#define LW_ADD_CLASS(name) classes.emplace(ast.attr(#name).ptr(), Syntax::name);
#define LW_ADD_FIELD(name) fields.emplace_back(PyUnicode_InternFromString(#name));
    LW_SYNTAX_CLASSES(LW_ADD_CLASS)
    LW_SYNTAX_FIELDS(LW_ADD_FIELD)
  }
};

}  // namespace

Syntax Node::kind() const {
  const auto& classes = imported<Names>().classes;
  const auto found = classes.find(Py_TYPE(object_.ptr()));
  return found == classes.end() ? Syntax::Unknown : found->second;
}

nb::handle Node::get(Field field) const {
  // The node holds its children, so the new reference can go.
  return nb::getattr(object_, imported<Names>().fields[static_cast<std::size_t>(field)]).ptr();
}

std::vector<Node> Node::list(Field field) const {
  const auto children = nb::borrow<nb::list>(get(field));
  std::vector<Node> nodes;
  nodes.reserve(children.size());
  for (const nb::handle child : children) nodes.emplace_back(child);
  return nodes;
}

int Node::integer(Field field) const { return static_cast<int>(PyLong_AsLong(get(field).ptr())); }

const char* spelling(Syntax op) {
  static const std::unordered_map<Syntax, const char*> spellings{
      {Syntax::Add, "+"},     {Syntax::Sub, "-"},        {Syntax::Mult, "*"},
      {Syntax::MatMult, "@"}, {Syntax::Div, "/"},        {Syntax::FloorDiv, "//"},
      {Syntax::Mod, "%"},     {Syntax::Pow, "**"},       {Syntax::LShift, "<<"},
      {Syntax::RShift, ">>"}, {Syntax::BitAnd, "&"},     {Syntax::BitOr, "|"},
      {Syntax::BitXor, "^"},  {Syntax::Is, "is"},        {Syntax::IsNot, "is not"},
      {Syntax::In, "in"},     {Syntax::NotIn, "not in"}, {Syntax::Invert, "~"}};
  const auto found = spellings.find(op);
  LW_ASSERT(found != spellings.end(), "an operator has no spelling");
  return found->second;
}

}  // namespace lanewise::frontend
