// The primitives behind `lw.simt`, with which the threads of a GPU cooperate.
#pragma once

#include "frontend/kernel/state.h"

namespace lanewise::frontend::kernel {

Value thread_property(State& state, const Values& arguments);
Value block_array(State& state, const Values& arguments);
Value barrier(State& state, const Values& arguments);
Value shuffle(State& state, const Values& arguments);

/// The `block_dim` of `lw.loop_config`.
int block_size_of(State& state, const Value& block_dim);

/// Throws if the shared arrays that a parallel loop makes do not fit in a block together.
void check_shared_arrays(State& state, const ir::Region& body);

}  // namespace lanewise::frontend::kernel
