#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "compiler/executable.h"
#include "runtime/cuda/module.h"

namespace lanewise::python {

/// A session's device code. Unloading would wait for the card, so a module stays until the end.
class Modules {
 public:
  /// Null if the executable has no task. Loading is slow, so call it without the GIL.
  runtime::cuda::Module* load(const runtime::cuda::Card& card,
                              const std::shared_ptr<const compiler::Executable>& executable);

 private:
  std::mutex mutex_;
  std::unordered_map<std::shared_ptr<const compiler::Executable>, runtime::cuda::Module> loaded_;
};

}  // namespace lanewise::python
