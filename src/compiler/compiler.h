#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "compiler/artifact.h"
#include "compiler/disk_cache.h"
#include "compiler/dump.h"
#include "compiler/executable.h"
#include "compiler/fingerprint.h"
#include "compiler/history.h"
#include "compiler/options.h"
#include "ir/ir.h"

namespace lanewise::compiler {

/// Turns IR into executables. Equal modules share one while it is in use, and are compiled once
/// for all processes that have the same disk cache. One digest is the key to both.
/// It is safe from any thread and knows nothing of Python, so call it without the GIL.
class Compiler {
 public:
  explicit Compiler(Options options, Method method = {}, std::optional<DiskCache> disk = {});

  /// The result may outlive the compiler, and is null if it was cancelled. Throws `InternalError`,
  /// `ir::OverLimit`, or `CompileError` if the card or the installation lacks something.
  std::shared_ptr<const Executable> compile(const ir::Module& module, Variant variant,
                                            History& history, Cancellation cancellation = {});

  /// How many modules were really compiled, not found in a cache.
  [[nodiscard]] std::size_t compile_count() const;

 private:
  std::shared_ptr<const Executable> recall(const std::string& key) const;
  void remember(const std::string& key, const std::shared_ptr<const Executable>& executable,
                const History& history);
  Artifact obtain(const std::string& key, const ir::Module& module, Variant variant,
                  const Dump& dump, History& history, Method method) const;

  Options options_;
  Method method_;
  std::optional<DiskCache> disk_;
  Fingerprint fingerprint_;
  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::weak_ptr<const Executable>> cache_;
  std::size_t size_after_sweep_ = 0;
  std::size_t compile_count_ = 0;
};

}  // namespace lanewise::compiler
