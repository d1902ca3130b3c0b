#include "compiler/compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/digest.h"
#include "compiler/compiled.h"
#include "compiler/interpreted.h"
#include "compiler/lowerings.h"
#include "compiler/pipeline.h"
#include "ir/printer.h"
#include "ir/rewriter.h"
#include "ir/verifier.h"
#include "passes/sparse/lower_sparse.h"
#include "support/stopwatch.h"

namespace lanewise::compiler {
namespace {

/// The interpreter knows only ordinary arrays, so sparse ones cost it the first few passes.
ir::Module without_sparse_arrays(ir::Module module, Variant variant, Method method,
                                 const Dump& dump) {
  if (!passes::has_sparse_arrays(module.entry())) return module;
  passes::Context context{.overlapping = variant.overlapping, .huge = variant.huge};
  run_passes({pipeline().data(), find_pass("lower_sparse") + 1}, module, context, method, dump);
  return module;
}

}  // namespace

Compiler::Compiler(Options options, Method method, std::optional<DiskCache> disk)
    : options_(std::move(options)),
      method_(method),
      disk_(build_id().empty() ? std::nullopt : std::move(disk)),
      fingerprint_(fingerprint_of(options_)) {}

std::shared_ptr<const Executable> Compiler::compile(const ir::Module& module, Variant variant,
                                                    History& history,
                                                    Cancellation cancellation) try {
  Stopwatch watch;
  const Dump dump = Dump::from_environment();
  if (dump.wants("frontend")) Dump::show("frontend", to_string(module));
  ir::verify(module, "the front end");
  history.translation += watch.lap();

  const auto& [overlapping, huge] = variant;
  const auto& [options, processor, build] = fingerprint_;
  const std::string code = codegen::digest_of(
      {fmt::format("{} {} {}", overlapping, huge, is_optimizing()), canonical_text(module)});
  const std::string key = codegen::digest_of({code, options, processor, build});
  if (disk_) {
    history.key = fmt::format("code {:.6}, options {:.6}, processor {:.6}, build {:.6}", code,
                              options, processor, build);
  }
  std::shared_ptr<const Executable> known = recall(key);
  history.caches += watch.lap();
  if (known) {
    history.origin = History::Origin::MemoryCache;
    return known;
  }

  // Other threads compile meanwhile. If one races on the same module, each keeps its own result.
  std::shared_ptr<Executable> executable;
  if (options_.interpret) {
    executable = make_interpreted(without_sparse_arrays(clone(module), variant, method_, dump));
  } else {
    Method method = method_;
    method.cancellation = cancellation;
    Artifact artifact = obtain(key, module, variant, dump, history, method);
    watch.lap();
    executable = load(std::move(artifact));
  }
  executable->uses_random = std::ranges::any_of(module.functions, [](const auto& function) {
    return contains(function->body(), ir::Opcode::Random) ||
           contains(function->body(), ir::Opcode::LaunchKey);
  });
  history.loading += watch.lap();
  remember(key, executable, history);
  return executable;
} catch (const Cancelled&) {
  return nullptr;
}

Artifact Compiler::obtain(const std::string& key, const ir::Module& module, Variant variant,
                          const Dump& dump, History& history, Method method) const {
  // Whoever asks for dumps wants to watch the compiler work.
  if (!disk_ || dump.is_on())
    return make_artifact(module, options_, variant, method, dump, history);
  Stopwatch watch;
  std::optional<Artifact> artifact = deserialize(disk_->find(key).value_or(""));
  history.caches += watch.lap();
  if (artifact) {
    history.origin = History::Origin::DiskCache;
    return std::move(*artifact);
  }
  Artifact fresh = make_artifact(module, options_, variant, method, dump, history);
  watch.lap();
  history.cache_problem = disk_->store(key, serialize(fresh));
  history.caches += watch.lap();
  return fresh;
}

std::shared_ptr<const Executable> Compiler::recall(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = cache_.find(key);
  return found == cache_.end() ? nullptr : found->second.lock();
}

void Compiler::remember(const std::string& key, const std::shared_ptr<const Executable>& executable,
                        const History& history) {
  const std::scoped_lock lock(mutex_);
  if (cache_.size() > 2 * size_after_sweep_) {
    std::erase_if(cache_, [](const auto& entry) { return entry.second.expired(); });
    size_after_sweep_ = cache_.size();
  }
  cache_[key] = executable;
  if (history.origin == History::Origin::Compiled) ++compile_count_;
}

std::size_t Compiler::compile_count() const {
  const std::scoped_lock lock(mutex_);
  return compile_count_;
}

}  // namespace lanewise::compiler
