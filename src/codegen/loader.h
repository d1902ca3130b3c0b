#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/launch_abi.h"

namespace llvm::orc {
class JITDylib;
}  // namespace llvm::orc

namespace lanewise::codegen {

struct LoadedFunction {
  std::uint64_t address;
  std::uint64_t size;
  std::size_t task;  ///< Its number in the module if it is a task, and otherwise 0.
};

/// Object files, linked into this process for as long as this lives.
class LoadedCode {
 public:
  explicit LoadedCode(std::span<const std::string> objects);
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;
  ~LoadedCode();

  [[nodiscard]] abi::HostEntry entry() const { return entry_; }
  [[nodiscard]] std::span<const LoadedFunction> functions() const { return functions_; }

 private:
  llvm::orc::JITDylib* library_;
  abi::HostEntry entry_ = nullptr;
  std::vector<LoadedFunction> functions_;
};

}  // namespace lanewise::codegen
