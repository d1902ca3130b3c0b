#pragma once

#include <span>
#include <string>

#include "runtime/launch_abi.h"

namespace llvm::orc {
class JITDylib;
}  // namespace llvm::orc

namespace lanewise::codegen {

/// Object files, linked into this process for as long as this lives.
class LoadedCode {
 public:
  explicit LoadedCode(std::span<const std::string> objects);
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;
  ~LoadedCode();

  [[nodiscard]] abi::HostEntry entry() const { return entry_; }

 private:
  llvm::orc::JITDylib* library_;
  abi::HostEntry entry_ = nullptr;
};

}  // namespace lanewise::codegen
