// Calls: what kind of thing a callee is, and what calling it does.
#pragma once

#include <cstdint>
#include <string>

#include "frontend/kernel/intrinsics.h"
#include "frontend/kernel/state.h"

namespace lanewise::frontend::kernel {

/// `lanewise/_lang/roles.py` describes the roles.
struct Callee {
  enum class Role : std::uint8_t { Func, Library, Intrinsic, Transparent, Iterating, Python };

  Callee(Context& context, const Value& written);

  Value written;
  Value function;  ///< What runs in place of `written`.
  Value self;      ///< Its first argument, if it is a method.
  Role role = Role::Python;
  const Intrinsic* intrinsic = nullptr;

  [[nodiscard]] bool takes_references() const;
  [[nodiscard]] bool is_static() const;
};

/// With `prefer_python`, as inside `lw.static`, a call with only static arguments runs in Python.
Value call_value(State& state, const Callee& callee, Arguments arguments, bool prefer_python);

}  // namespace lanewise::frontend::kernel
