// The Python objects that stand for runtime things while a function is walked.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "frontend/python.h"
#include "ir/ir.h"

namespace lanewise::frontend {

/// An array that is a parameter of the function being built.
struct Array {
  ir::Value* root = nullptr;
  ir::Bounds bounds = ir::Bounds::Guard;
};

/// What a reference selects along one axis of an element.
struct Pick {
  enum class Kind : std::uint8_t { Whole, Several, One, Runtime };

  Kind kind = Kind::Whole;
  std::vector<int> positions;  ///< For `Several` and `One`.
  ir::Value* index = nullptr;  ///< For `Runtime`.

  [[nodiscard]] bool keeps_axis() const { return kind <= Kind::Several; }
};

/// A variable or an array's element, or some of its components. Nothing is read until it is used.
struct Reference {
  ir::Value* root = nullptr;  ///< An array or a slot.
  ir::Values indices;
  std::array<Pick, 2> picks;
  ir::Bounds bounds = ir::Bounds::Guard;
  Site site = kNoSite;  ///< Where a subscript that may be out of range was written.

  /// Of the value that reading gives.
  [[nodiscard]] ir::Type type() const;
  [[nodiscard]] bool is_whole() const;
};

/// Numbers the stretches of code in which symbols are made. No number is ever used twice.
using Lifetime = std::uint64_t;

/// Python may hold a symbol for longer than its IR exists or is visible, so `content` is reached
/// through `Context::get`, which checks the lifetime.
struct Symbol {
  using Content = std::variant<ir::Value*, Reference, Array>;

  Content content;
  ir::Type type;
  Lifetime lifetime;
};

Value make_symbol(Symbol::Content content, Lifetime lifetime);
/// Null for a static value.
const Symbol* as_symbol(nb::handle value);
inline bool is_symbol(nb::handle value) { return as_symbol(value) != nullptr; }

/// Whether `value` is a symbol, or a list, tuple, dict, record, slice or bound method that holds
/// one.
bool holds_symbol(nb::handle value);

/// `value` with each symbol in it replaced, in a fixed order. What holds none is not copied.
Value map_symbols(const Value& value, const std::function<Value(const Value&)>& replace);

/// "f32", "vector(3, f32)" or "matrix(2, 2, i32)"
std::string describe(const ir::Type& type);
/// The type of a runtime value, or the class of a static one.
std::string describe(nb::handle value);

void bind_symbol(nb::module_& module);

}  // namespace lanewise::frontend
