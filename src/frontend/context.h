// The state of one translation that every dialect needs: where the walk is in the source, where it
// is in the IR, and what it has captured.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "frontend/definition.h"
#include "frontend/symbol.h"
#include "frontend/translate.h"
#include "ir/builder.h"
#include "support/compile_error.h"

namespace lanewise::frontend {

using ErrorKind = CompileError::Kind;

/// Gives a variable a value for as long as it lives.
template <typename T>
class Override {
 public:
  Override(T& variable, T value)
      : variable_(variable), before_(std::exchange(variable, std::move(value))) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = std::move(before_); }

 private:
  T& variable_;
  T before_;
};

/// A place in the user's code. It stays at the call while the standard library is walked.
struct Location {
  const Definition* definition = nullptr;
  Node node;
};

/// An array object, or an input of the kernel, that a function uses without being passed it, and so
/// takes as a parameter.
struct Capture {
  Value object;
  std::string name;
  ir::Value* parameter;
};

/// An IR function under construction.
struct Frame {
  Frame(ir::Function& function, const Options& options);

  ir::Builder builder;
  /// Symbols of these lifetimes are visible at the insertion point. Ascending.
  std::vector<Lifetime> lifetimes;
  std::vector<Capture> captures;
  std::unordered_map<const void*, ir::Value*> parameter_by_capture;

  void begin_lifetime();
};

class Context {
 public:
  Context(const Options& options, const ClassifyArray& classify);

  const Options& options;
  Translation translation;
  Location location;
  Frame* frame = nullptr;
  bool is_kernel = true;  ///< Otherwise it is a native function, for messages and limits.
  /// The class of the last exception that `rethrow_here` turned into a `CompileError`.
  mutable Value raised_class;

  const Definition& definition(nb::handle original, bool is_library = false);

  // ---- Diagnostics, all at `location`

  [[nodiscard]] SourceSpan span() const { return location.definition->span_of(location.node); }

  template <typename... Parts>
  [[nodiscard]] CompileError error(ErrorKind kind, fmt::format_string<Parts...> format,
                                   Parts&&... parts) const {
    return {kind, span(), fmt::format(format, std::forward<Parts>(parts)...)};
  }
  /// Call this in a handler. It throws what compile-time code raised as a `CompileError`, unless
  /// the fault is not the program's, as with Ctrl-C.
  [[noreturn]] void rethrow_here(const nb::python_error& raised) const;
  /// Warns once for each line and message. `category` names a class in `lanewise._errors`.
  void warn(const std::string& message, const char* category = "LanewiseWarning");

  /// Throws when the walk has recursed so deep that the stack is in danger.
  void check_stack() const;
  /// Counts one unrolled iteration or inlined call. Throws at an absurd total, and on Ctrl-C.
  void count_expansion();
  /// Counts one expression of the user's. Throws at an absurd total.
  void count_step();

  // ---- IR

  /// The frame's builder, set to give ops the site of `location`.
  ir::Builder& builder();
  /// A site at `location` for an access to `array`, which is the expression being subscripted.
  Site access_site(Node array);
  /// A new region with the ops that `fill` builds. The symbols that it makes end with it.
  ir::Region* region(const std::function<void()>& fill);

  // ---- Symbols

  [[nodiscard]] Value symbol(Symbol::Content content) const;
  /// What `value` stands for, if it is a symbol of this kind. Throws if that is not visible here.
  template <typename Kind>
  [[nodiscard]] const Kind* get(nb::handle value) const {
    const Symbol* symbol = as_symbol(value);
    if (symbol == nullptr) return nullptr;
    check_lifetime(*symbol);
    return std::get_if<Kind>(&symbol->content);
  }

  // ---- What the code captures

  /// Null unless `value` is an array, whether a parameter or a Python object.
  const ir::ArrayType* array_type(nb::handle value);
  /// `value` must be an array. A Python object becomes a parameter of the frame, called `name`.
  Array array(nb::handle value, const std::function<std::string()>& name);
  /// The frame's parameter for `object`.
  ir::Value* capture(nb::handle object, const ir::Type& type,
                     const std::function<std::string()>& name);
  void freeze_global(const nb::dict& globals, nb::handle name, nb::handle value);

 private:
  using Key = const void*;

  void check_lifetime(const Symbol& symbol) const;

  const ClassifyArray& classify_;
  std::uintptr_t stack_base_;
  std::int64_t expansions_ = 0;
  std::int64_t steps_ = 0;
  std::unordered_map<Key, Definition> definitions_;
  std::unordered_map<Key, Site> sites_;
  std::unordered_map<Key, Site> access_sites_;
  std::unordered_map<Key, std::pair<Value, ir::Type>> arrays_;
  std::set<std::pair<Key, Key>> frozen_;
  std::set<std::string> warnings_;
};

}  // namespace lanewise::frontend
