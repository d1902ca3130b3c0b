#include "compiler/compiler.h"

#include <cstdio>
#include <cstdlib>

#include "compiler/interpreted.h"
#include "ir/printer.h"
#include "ir/rewriter.h"
#include "ir/verifier.h"

namespace lanewise::compiler {
namespace {

bool uses_random(const ir::Module& module) {
  bool found = false;
  for (const auto& function : module.functions) {
    walk(function->body(), [&](const ir::Op& op) { found = found || op.code == ir::Opcode::Random; });
  }
  return found;
}

}  // namespace

std::shared_ptr<const Executable> Compiler::compile(const ir::Module& module, Variant /*variant*/) {
  if (std::getenv("LANEWISE_DUMP") != nullptr) std::fputs(to_string(module).c_str(), stderr);
  ir::verify(module, "the front end");
  const std::shared_ptr<Executable> executable = make_interpreted(clone(module));
  executable->uses_random = uses_random(module);
  const std::scoped_lock lock(mutex_);
  ++compile_count_;
  return executable;
}

std::size_t Compiler::compile_count() const {
  const std::scoped_lock lock(mutex_);
  return compile_count_;
}

}  // namespace lanewise::compiler
