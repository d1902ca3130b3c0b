#pragma once

#include <cstddef>
#include <cstdint>

#include "codegen/emitter.h"

namespace lanewise::codegen {

/// Emits the host program, and a CPU's tasks and callees, as `runtime/launch_abi.h` describes.
class CpuEmitter final : public Emitter {
 public:
  /// The functions that this one uses may be defined in `output` or in another object file.
  CpuEmitter(const ir::Module& module, std::int64_t number, const Machine& machine,
             llvm::Module& output);

  void emit_function();

 private:
  void emit_special(const ir::Op& op) override;
  void emit_access(const ir::Op& op) override;
  void return_if_cancelled() override;
  void return_if_interrupted() override;

  llvm::Value* load_cancelled();
  llvm::Value* context_member(std::size_t offset);
  /// Without a `result` type, the service returns nothing.
  llvm::Value* call_service(std::size_t offset, const Parts& arguments,
                            llvm::Type* result = nullptr);
  llvm::Constant* global(llvm::Constant* contents);
  llvm::Constant* global(llvm::StringRef text);
  llvm::Value* message_words(llvm::Value* mask, ir::ValueSpan values);
  void emit_frame_slot(const ir::Op& op);
  void emit_launch(const ir::Op& op);
  void emit_claim(const ir::Op& op);
  void emit_guard(const ir::Op& op);
  void emit_message(const ir::Op& op);

  // cpu_arrays.cpp
  llvm::Constant* caller();
  void emit_heap_op(const ir::Op& op);
  /// Returns the mark from which a callee must free them; null if there is nothing to free.
  llvm::Value* allocate_large_slots();
  void free_on_return(llvm::Value* mark);
  void emit_linear_algebra(const ir::Op& op);

  const ir::Module& module_;
  bool is_callee_;
  llvm::Value* context_;
  bool frame_is_on_gpu_;
  int guard_count_ = 0;
};

}  // namespace lanewise::codegen
