// What a kernel and all the funcs that it calls share while they are translated.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontend/context.h"

namespace lanewise::frontend::kernel {

/// What `lw.loop_config` asks of the next runtime `for`.
struct LoopConfig {
  bool serial = false;
  int threads = 0;
  int block_size = 0;
};

/// A func, translated for one key.
struct Instance {
  int function = -1;  ///< -1 while its body is being walked.
  Value result;       ///< Its symbols stand for what the function yields, or for array parameters.
  std::vector<Capture> captures;
  LoopConfig pending_loop;  ///< What it leaves pending.
  Values keyed_by_identity;
};

struct State : Context {
  using Context::Context;

  /// Whether runtime control flow encloses the walk, which makes loops serial.
  bool is_nested = false;
  LoopConfig pending_loop;
  int call_depth = 0;
  std::unordered_map<std::string, Instance> instances;
};

}  // namespace lanewise::frontend::kernel
