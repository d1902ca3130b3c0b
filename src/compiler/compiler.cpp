#include "compiler/compiler.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/compiled.h"
#include "compiler/dump.h"
#include "compiler/interpreted.h"
#include "ir/printer.h"
#include "ir/rewriter.h"
#include "ir/verifier.h"

namespace lanewise::compiler {

std::shared_ptr<const Executable> Compiler::compile(const ir::Module& module, Variant variant) {
  const Dump dump = Dump::from_environment();
  if (dump.wants("frontend")) Dump::show("frontend", to_string(module));
  ir::verify(module, "the front end");

  std::string key =
      fmt::format("{} {}\n{}", variant.overlapping, variant.huge, canonical_text(module));
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = cache_.find(key); found != cache_.end()) {
      if (std::shared_ptr<const Executable> known = found->second.lock()) return known;
    }
  }

  // Other threads compile meanwhile. If one races on the same module, each keeps its own result.
  const std::shared_ptr<Executable> executable =
      options_.interpret ? make_interpreted(clone(module))
                         : make_compiled(clone(module), options_, variant, dump);
  executable->uses_random = std::ranges::any_of(module.functions, [](const auto& function) {
    return contains(function->body(), ir::Opcode::Random);
  });

  const std::scoped_lock lock(mutex_);
  std::erase_if(cache_, [](const auto& entry) { return entry.second.expired(); });
  cache_[std::move(key)] = executable;
  ++compile_count_;
  return executable;
}

std::size_t Compiler::compile_count() const {
  const std::scoped_lock lock(mutex_);
  return compile_count_;
}

}  // namespace lanewise::compiler
