#include "support/compile_error.h"

#include <fmt/core.h>

#include <utility>

#include "support/verbatim.h"

namespace lanewise {
namespace {

std::string paragraph(const SourceSpan& span, const char* label, const std::string& message) {
  std::string text = fmt::format("{}: {}: {}\n{}", span.position(), label, message, span.excerpt());
  text.pop_back();
  return visible_zeros(std::move(text));
}

}  // namespace

CompileError::CompileError(Kind kind, const SourceSpan& span, const std::string& message)
    : kind_(kind), text_(paragraph(span, "error", message)) {}

CompileError&& CompileError::help(const std::string& advice) && {
  const std::string line = "\nhelp: " + advice;
  text_ += line;
  help_size_ += line.size();
  return std::move(*this);
}

void CompileError::called_from(const SourceSpan& span, const std::string& caller) {
  text_.insert(text_.size() - help_size_,
               "\n" + paragraph(span, "note", "called from here, in " + caller));
}

}  // namespace lanewise
