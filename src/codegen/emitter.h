#pragma once

#include <cstddef>
#include <vector>

#include "codegen/lane_builder.h"
#include "ir/ir.h"

namespace lanewise::codegen {

/// Translates one function, op by op. It makes no decision that a pass could make.
class Emitter {
 public:
  /// `functions` has the declaration of each of the module's functions.
  Emitter(const ir::Module& module, const std::vector<llvm::Function*>& functions,
          std::size_t number, const Machine& machine);

  void emit_function();

 private:
  // emitter.cpp
  /// The LLVM values of a value's components; for an array, its words.
  Parts& parts(const ir::Value* value);
  llvm::Value* get(const ir::Value* value) { return parts(value).front(); }
  Parts get(ir::ValueSpan values);
  void set(const ir::Op& op, llvm::Value* result) { parts(op.result()) = {result}; }
  void set(ir::ValueSpan values, llvm::ArrayRef<llvm::Value*> scalars);
  void load_words(ir::ValueSpan values, llvm::Value* words);
  void store_words(ir::ValueSpan values, llvm::Value* words);
  /// Returns what the region yields.
  Parts emit(const ir::Region& region);
  void emit(const ir::Op& op);
  llvm::Value* emit_elementwise(const ir::Op& op);
  llvm::Value* emit_fold(const ir::Op& op);
  llvm::Value* emit_slot(const ir::Op& op);
  void emit_access(const ir::Op& op);
  void emit_reduce(const ir::Op& op);

  // emit_control.cpp
  void emit_if(const ir::Op& op);
  void emit_loop(const ir::Op& op);
  void return_if(llvm::Value* condition);
  void return_if_cancelled();

  // emit_services.cpp
  llvm::Value* context_member(std::size_t offset);
  void call_service(std::size_t offset, const Parts& arguments);
  llvm::Constant* global(llvm::Constant* contents);
  llvm::Value* words_of_first_lane(llvm::Value* mask, ir::ValueSpan values);
  void emit_launch(const ir::Op& op);
  void emit_guard(const ir::Op& op);
  void emit_message(const ir::Op& op);

  const ir::Module& module_;
  const std::vector<llvm::Function*>& functions_;
  const ir::Function& source_;
  llvm::Function& function_;
  llvm::Value* context_;
  LaneBuilder b_;
  std::vector<Parts> values_;
  llvm::BasicBlock* early_return_ = nullptr;
};

}  // namespace lanewise::codegen
