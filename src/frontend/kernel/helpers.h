// Plain Python functions that a kernel calls. One runs once, at compile time, on proxies whose
// operators come back here to build IR. `lanewise/_lang/helpers.py` has the proxies.
#pragma once

#include "frontend/kernel/state.h"

namespace lanewise::frontend::kernel {

Value call_helper(State& state, const Value& function, const Arguments& arguments);

/// Makes a translation the one that this thread's proxies reach, for as long as it lives.
class Translating {
 public:
  explicit Translating(State& state);

 private:
  Override<State*> state_;
  Override<bool> is_tracing_;
};

void bind_helpers(nb::module_& module);

}  // namespace lanewise::frontend::kernel
