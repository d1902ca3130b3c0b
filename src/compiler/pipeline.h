#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "compiler/dump.h"
#include "compiler/options.h"
#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::compiler {

struct Pass {
  std::string_view name;
  void (*run)(ir::Module&, passes::Context&);
  enum class On : std::uint8_t { Any, Cpu, Gpu } on = On::Any;
};

/// Every step from the front end's IR to what `codegen` takes.
std::span<const Pass> pipeline();

/// Null if there is no such pass.
const Pass* find_pass(std::string_view name);

/// Runs, times and dumps each step that is for the context's target, and verifies the result.
void run_passes(std::span<const Pass> steps, ir::Module& module, passes::Context& context,
                Method method, const Dump& dump);

}  // namespace lanewise::compiler
