// What a kernel and all the funcs that it calls share while they are translated.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontend/context.h"
#include "frontend/kernel/inputs.h"

namespace lanewise::frontend::kernel {

/// What `lw.loop_config` asks of the next runtime `for`.
struct LoopConfig {
  bool serial = false;
  int threads = 0;
  int block_size = 0;
};

/// A func, translated for one key.
struct Instance {
  int function = -1;  ///< -1 while the body of a plain func is being walked.
  Value result;       ///< Its symbols stand for what the function yields, or for array parameters.
  std::vector<Capture> captures;
  LoopConfig pending_loop;  ///< What it leaves pending.
  Values keyed_by_identity;
};

struct State : Context {
  State(const Options& options, const ClassifyArray& classify,
        const ClassifyMember& classify_member)
      : Context(options, classify), inputs(*this, classify_member) {}

  Inputs inputs;
  /// Whether runtime control flow encloses the walk, which makes loops serial.
  bool is_nested = false;
  /// Whether the walk is among the arguments of `lw.static`, where Python's rules hold.
  bool is_inside_static = false;
  LoopConfig pending_loop;
  int call_depth = 0;
  /// The innermost `real_func` that is being walked.
  const Definition* real_func = nullptr;
  /// The last mistake that a proxy made in the running helper.
  std::exception_ptr helper_fault;
  std::unordered_map<std::string, Instance> instances;
};

}  // namespace lanewise::frontend::kernel
