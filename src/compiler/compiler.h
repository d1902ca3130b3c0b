#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

#include "compiler/executable.h"
#include "compiler/options.h"
#include "ir/ir.h"

namespace lanewise::compiler {

/// Turns IR into executables, and shares them between equal modules while they are in use.
/// It is safe from any thread and knows nothing of Python, so call it without the GIL.
class Compiler {
 public:
  explicit Compiler(Options options) : options_(std::move(options)) {}

  /// The result may outlive the compiler. Throws `InternalError`, or `CompileError` if the card
  /// or the installation lacks something.
  std::shared_ptr<const Executable> compile(const ir::Module& module, Variant variant);

  /// How many modules were really compiled, not found in the cache.
  [[nodiscard]] std::size_t compile_count() const;

 private:
  Options options_;
  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::weak_ptr<const Executable>> cache_;
  std::size_t compile_count_ = 0;
};

}  // namespace lanewise::compiler
