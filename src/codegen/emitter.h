#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "codegen/lane_builder.h"
#include "ir/ir.h"

namespace lanewise::codegen {

/// For a function that is neither the entry nor a task. Its first parameter is the context.
llvm::Function* declare_callee(const ir::Function& source, const std::string& name,
                               const Machine& machine, llvm::Module& output);

/// Translates one function, op by op. It makes no decision that a pass could make. A subclass for
/// each kind of processor adds how a function starts, and the ops that reach the world outside.
class Emitter {
 public:
  Emitter(const ir::Function& source, llvm::Function& function, const Machine& machine);
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  virtual ~Emitter() = default;

 protected:
  /// Takes each op that `emit` does not know how to translate.
  virtual void emit_special(const ir::Op& op) = 0;
  virtual void return_if_cancelled() = 0;
  /// Only where Ctrl-C can reach the code.
  virtual void return_if_interrupted() {}
  virtual llvm::Value* emit_elementwise(const ir::Op& op);
  virtual void emit_access(const ir::Op& op);

  /// The LLVM values of a value's components; for an array, its words.
  Parts& parts(const ir::Value* value);
  llvm::Value* get(const ir::Value* value) { return parts(value).front(); }
  Parts get(ir::ValueSpan values);
  void set(const ir::Op& op, llvm::Value* result) { parts(op.result()) = {result}; }
  void set(ir::ValueSpan values, llvm::ArrayRef<llvm::Value*> scalars);
  /// Arrays are taken to lie in `address_space`.
  void load_words(ir::ValueSpan values, llvm::Value* words, unsigned address_space = 0);
  void store_words(ir::ValueSpan values, llvm::Value* words);
  /// Stores a word for each value of a message, taken from the first lane of `mask`.
  static void store_message(LaneBuilder& b, llvm::Value* mask, ir::ValueSpan values,
                            llvm::ArrayRef<llvm::Value*> contents, llvm::Value* words);
  void clear(llvm::Value* memory, const ir::ArrayType& type);
  /// Returns what the region yields.
  Parts emit(const ir::Region& region);
  void return_if(llvm::Value* condition);
  /// The whole of a function that `declare_callee` has declared.
  void emit_callee();
  void emit_call(const ir::Op& op, llvm::Function* callee, llvm::Value* context);

  const ir::Function& source_;
  llvm::Function& function_;
  LaneBuilder b_;
  /// For each array that the task has claimed, whether it got it.
  std::unordered_map<const ir::Value*, llvm::Value*> claims_;
  /// The memory of each slot that is not on the stack.
  std::unordered_map<const ir::Op*, llvm::Value*> heap_slots_;

 private:
  void emit(const ir::Op& op);
  llvm::Value* is_alone(const ir::Op& update);
  llvm::Value* emit_fold(const ir::Op& op);
  void emit_array(const ir::Op& op);
  void emit_reduce(const ir::Op& op);
  void emit_if(const ir::Op& op);
  void emit_loop(const ir::Op& op);

  std::vector<Parts> values_;
  llvm::BasicBlock* early_return_ = nullptr;
  int rare_regions_ = 0;  ///< Around the op being translated.
};

}  // namespace lanewise::codegen
