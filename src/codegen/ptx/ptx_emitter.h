#pragma once

#include <cstddef>
#include <vector>

#include "codegen/emitter.h"
#include "runtime/device_abi.h"

namespace lanewise::codegen {

/// Translates the module's GPU tasks into `output`, and lists what they may log.
void emit_device_module(const ir::Module& module, const Machine& machine, llvm::Module& output,
                        std::vector<abi::DeviceMessage>& messages);

/// Emits a GPU's task or callee, as `runtime/device_abi.h` describes.
class PtxEmitter final : public Emitter {
 public:
  /// `can_fail` says whether any task of the kernel can end the launch.
  PtxEmitter(const ir::Function& source, llvm::Function& function, const Machine& machine,
             const std::vector<llvm::Function*>& functions,
             std::vector<abi::DeviceMessage>& messages, bool can_fail)
      : Emitter(source, function, machine),
        functions_(functions),
        messages_(messages),
        can_fail_(can_fail) {}

  void emit_function();

 private:
  static constexpr unsigned kGlobalMemory = 1;
  static constexpr unsigned kSharedMemory = 3;

  // ptx_emitter.cpp
  void emit_special(const ir::Op& op) override;
  llvm::Value* emit_elementwise(const ir::Op& op) override;
  void emit_access(const ir::Op& op) override;
  llvm::Value* context_for_callee();
  llvm::Value* emit_shuffle(const ir::Op& op);
  llvm::Value* context_word(std::size_t offset);
  llvm::Value* context_pointer(std::size_t offset);

  // ptx_log.cpp
  void return_if_cancelled() override;
  void emit_message(const ir::Op& op);
  llvm::Value* log_member(std::size_t offset);
  void write_record(llvm::Value* record, ir::ValueSpan values);
  void log_in_order(ir::ValueSpan values);
  void log_failure(ir::ValueSpan values);

  const std::vector<llvm::Function*>& functions_;
  std::vector<abi::DeviceMessage>& messages_;
  bool can_fail_;
};

}  // namespace lanewise::codegen
