#pragma once

#include <cstdint>
#include <exception>
#include <string>

#include "support/source.h"

namespace lanewise {

/// A mistake in the user's program, shown as:
///
///     blur.py:9:18: error: index is f32, not an integer
///         out[i] = src[i / 2]
///                      ^~~~~
///     blur.py:15:9: note: called from here, in blur
///         halve(out, src, i)
///         ^~~~~~~~~~~~~~~~~~
///     help: use // for integer division
class CompileError : public std::exception {
 public:
  /// Chooses the Python exception class.
  enum class Kind : std::uint8_t { General, Syntax, Name, Type, Index };

  CompileError(Kind kind, const SourceSpan& span, const std::string& message);

  /// Offers a way forward.
  CompileError&& help(const std::string& advice) &&;
  /// Adds the next call outwards, which stands in the function named `caller`.
  void called_from(const SourceSpan& span, const std::string& caller);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const char* what() const noexcept override { return text_.c_str(); }

 private:
  Kind kind_;
  std::string text_;
  std::size_t help_size_ = 0;  ///< Help stays at the end of `text_` as calls are added.
};

}  // namespace lanewise
