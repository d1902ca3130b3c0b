#include "compiler/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <type_traits>

#include "ir/printer.h"
#include "ir/verifier.h"
#include "passes/accumulate_updates.h"
#include "passes/arrays/free_arrays.h"
#include "passes/arrays/hoist_arrays.h"
#include "passes/arrays/lower_arrays.h"
#include "passes/arrays/lower_products.h"
#include "passes/arrays/remove_dead_arrays.h"
#include "passes/demote_atomics.h"
#include "passes/drop_derivatives.h"
#include "passes/each_function.h"
#include "passes/find_reductions.h"
#include "passes/flatten_branches.h"
#include "passes/flatten_nests.h"
#include "passes/fuse_loops.h"
#include "passes/gpu/choose_blocks.h"
#include "passes/gpu/keep_on_device.h"
#include "passes/gpu/mark_read_only.h"
#include "passes/gpu/offload_serial_code.h"
#include "passes/gpu/update_in_blocks.h"
#include "passes/hoist_invariants.h"
#include "passes/inline_calls.h"
#include "passes/join_components.h"
#include "passes/limit_recursion.h"
#include "passes/loops/anchor_addresses.h"
#include "passes/loops/collapse_loops.h"
#include "passes/loops/hoist_guards.h"
#include "passes/loops/inline_short_loops.h"
#include "passes/loops/interchange_loops.h"
#include "passes/loops/offer_inner_loops.h"
#include "passes/loops/parallelize_loops.h"
#include "passes/loops/promote_elements.h"
#include "passes/loops/reuse_elements.h"
#include "passes/loops/swap_buffers.h"
#include "passes/loops/tile_loops.h"
#include "passes/loops/trim_loops.h"
#include "passes/loops/widen_subscripts.h"
#include "passes/lower_arithmetic.h"
#include "passes/lower_exits.h"
#include "passes/lower_indices.h"
#include "passes/lower_random.h"
#include "passes/lower_reductions.h"
#include "passes/math/expand_math.h"
#include "passes/merge_tasks.h"
#include "passes/merge_updates.h"
#include "passes/outline/outline_tasks.h"
#include "passes/poll_long_loops.h"
#include "passes/privatize_atomics.h"
#include "passes/promote_slots.h"
#include "passes/recognize_updates.h"
#include "passes/relax_floats.h"
#include "passes/remove_dead_code.h"
#include "passes/scalarize.h"
#include "passes/simplify/simplify.h"
#include "passes/sparse/lower_sparse.h"
#include "passes/unroll_loops.h"
#include "passes/unroll_periods.h"
#include "passes/vectorize/choose_lanes.h"
#include "passes/vectorize/split_interior.h"
#include "passes/vectorize/vectorize.h"
#include "support/stopwatch.h"

namespace lanewise::compiler {
namespace {

/// A pass takes a module or each of its functions, and the context only if it needs one.
template <auto pass>
void adapt(ir::Module& module, passes::Context& context) {
  const auto apply = [&](auto& subject, passes::Context& own) {
    if constexpr (std::is_invocable_v<decltype(pass), decltype(subject)>) {
      pass(subject);
    } else {
      pass(subject, own);
    }
  };
  if constexpr (requires { pass(module); } || requires { pass(module, context); }) {
    apply(module, context);
  } else {
    for_each_function(module, context, apply);
  }
}

#define PASS(name) (Pass{#name, adapt<passes::name>})
#define PASS_ON(target, name) (Pass{#name, adapt<passes::name>, Pass::On::target})

constexpr std::array kPipeline{
    // Down to scalars in SSA form.
    PASS(drop_derivatives),
    PASS(inline_calls),
    PASS(lower_random),
    PASS(lower_exits),
    PASS(scalarize),
    PASS(promote_slots),
    PASS(simplify),  // Folds the arguments just inlined, which makes bounds and paths constant.
    PASS(unroll_loops),
    PASS(simplify),
    PASS(promote_slots),  // Takes the slots whose paths have become constant.
    PASS(flatten_branches),
    PASS(fuse_loops),
    PASS(simplify),
    PASS(hoist_invariants),
    PASS(lower_sparse),  // Needs SSA form to see that an index is the loop's own.
    PASS(remove_dead_arrays),

    // Loops that were written as serial.
    PASS_ON(Cpu, offer_inner_loops),
    PASS(promote_elements),  // Shows accumulations in memory for what they are.
    PASS(parallelize_loops),
    PASS(interchange_loops),
    PASS(collapse_loops),
    PASS(promote_elements),  // Takes the elements that interchange has made invariant.
    PASS(reuse_elements),
    PASS_ON(Cpu, tile_loops),
    PASS_ON(Cpu, swap_buffers),  // A GPU would spend more on launches for the border.

    // Down to flat memory, and to one loop of each nest for threads and one for lanes.
    PASS(lower_products),
    PASS(lower_arrays),
    PASS_ON(Cpu, inline_short_loops),
    PASS(flatten_nests),
    PASS_ON(Cpu, hoist_arrays),

    // Decisions that need logical indices.
    PASS(recognize_updates),
    PASS(find_reductions),
    PASS(accumulate_updates),
    PASS(demote_atomics),  // Takes the atomics that apply the reductions too.
    PASS_ON(Cpu, privatize_atomics),
    PASS_ON(Cpu, merge_updates),
    PASS(join_components),
    PASS_ON(Cpu, choose_lanes),
    PASS_ON(Cpu, unroll_periods),
    PASS_ON(Cpu, hoist_guards),
    PASS_ON(Cpu, widen_subscripts),
    PASS_ON(Gpu, choose_blocks),

    // Down to addresses and machine arithmetic.
    PASS(lower_indices),
    PASS(simplify),  // Proves bounds, and merges repeated reads.
    PASS(relax_floats),
    PASS(remove_dead_code),
    PASS_ON(Gpu, keep_on_device),
    PASS_ON(Gpu, offload_serial_code),
    PASS(outline_tasks),
    PASS(merge_tasks),
    PASS_ON(Gpu, update_in_blocks),
    PASS_ON(Cpu, expand_math),
    PASS(hoist_invariants),
    PASS_ON(Cpu, trim_loops),

    // Onto lanes.
    PASS_ON(Cpu, split_interior),
    PASS(lower_reductions),
    PASS(simplify),
    PASS(hoist_invariants),  // The interior's reads have lost their predicates.
    PASS(lower_arithmetic),  // Comes late so that `split_interior` sees `i % n` whole.
    PASS(simplify),
    PASS_ON(Cpu, vectorize),
    PASS_ON(Cpu, anchor_addresses),
    PASS_ON(Cpu, simplify),
    PASS_ON(Cpu, hoist_invariants),
    PASS_ON(Gpu, mark_read_only),
    PASS(free_arrays),
    PASS(poll_long_loops),
    PASS(limit_recursion),
};

#undef PASS
#undef PASS_ON

}  // namespace

std::span<const Pass> pipeline() { return kPipeline; }

const Pass* find_pass(std::string_view name) {
  const auto* found = std::ranges::find(kPipeline, name, &Pass::name);
  return found == kPipeline.end() ? nullptr : found;
}

void run_passes(std::span<const Pass> steps, ir::Module& module, passes::Context& context,
                Method method, const Dump& dump) {
  context.threads = method.threads;
  std::string times;
  for (const Pass& pass : steps) {
    if (pass.on == (context.target.is_gpu ? Pass::On::Cpu : Pass::On::Gpu)) continue;
    method.cancellation.throw_if_requested();
    Stopwatch watch;
    pass.run(module, context);
    if (dump.wants("times")) times += fmt::format("// {:9.3f} ms  {}\n", watch.lap(), pass.name);
    if (dump.wants(pass.name)) Dump::show(pass.name, to_string(module));
    if (method.verifies_passes) ir::verify(module, pass.name);
  }
  if (!method.verifies_passes) ir::verify(module, "a pass");
  if (!times.empty()) Dump::show("times", times);
}

}  // namespace lanewise::compiler
