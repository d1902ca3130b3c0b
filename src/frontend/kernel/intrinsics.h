// The primitives of the kernel language. Each is declared in `lanewise._lang` by a Python function
// of the same name, which gives its parameters and what it does to static values.
#pragma once

#include <cstdint>
#include <string_view>

#include "frontend/kernel/state.h"

namespace lanewise::frontend::kernel {

struct Intrinsic {
  enum class Kind : std::uint8_t {
    Folds,   ///< With only static arguments, the Python function runs instead.
    Builds,  ///< Takes static arguments too.
    Refers,  ///< Likewise, and gets references as they are.
  };

  Kind kind;
  /// Gets one value for each parameter.
  Value (*translate)(State& state, const Values& arguments);
};

const Intrinsic& intrinsic_named(std::string_view name);

}  // namespace lanewise::frontend::kernel
