#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <functional>

#include "codegen/machine.h"
#include "ir/scalar.h"
#include "ir/type.h"

namespace lanewise::codegen {

using Parts = llvm::SmallVector<llvm::Value*, 1>;

/// LLVM's builder, with our representation of numbers and masks, and structured control flow.
///
/// Halves are held as i16. A u1 with lanes is a mask: one bit a lane on machines with mask
/// registers, and elsewhere an i32 of all ones or all zeros, as their comparisons give it.
/// "Bits" always means i1, which is what LLVM's own ops take.
class LaneBuilder : public llvm::IRBuilder<> {
 public:
  LaneBuilder(llvm::Function& function, const Machine& machine);

  const Machine& machine;

  /// Of one component.
  llvm::Type* type_of(ir::DType dtype, int lanes = 1);
  static llvm::Type* type_of(llvm::LLVMContext& context, const Machine& machine, ir::DType dtype,
                             int lanes);
  llvm::Type* memory_type(ir::DType dtype, int lanes = 1);
  static llvm::Type* with_lanes(llvm::Type* scalar, int lanes);
  static int lanes_of(const llvm::Value* value);
  llvm::Constant* constant(ir::Scalar value);

  llvm::Value* to_bits(llvm::Value* mask);
  llvm::Value* from_bits(llvm::Value* bits);
  /// A `select` by a mask.
  llvm::Value* blend(llvm::Value* mask, llvm::Value* yes, llvm::Value* no);
  llvm::Value* to_memory(llvm::Value* value, ir::DType dtype);
  llvm::Value* from_memory(llvm::Value* value, ir::DType dtype);
  llvm::Value* to_word(llvm::Value* value, ir::DType dtype);
  llvm::Value* from_word(llvm::Value* word, ir::DType dtype);

  /// These accept a scalar u1 too.
  llvm::Value* any(llvm::Value* mask) { return fold_mask(mask, true); }
  llvm::Value* all(llvm::Value* mask) { return fold_mask(mask, false); }
  /// An i64 with bit k set if lane k is.
  llvm::Value* lane_set(llvm::Value* mask);
  /// `count` lanes from `first`, each `step` after the last.
  llvm::Value* slice(llvm::Value* vector, int first, int count, int step = 1);

  /// Uninitialised stack memory, allocated once however often this place runs.
  llvm::Value* scratch(llvm::Type* type, std::int64_t count = 1);
  /// A copy on the stack, from which to take lanes by a run-time index.
  llvm::Value* spill(llvm::Value* value);
  llvm::LoadInst* load_at(llvm::Type* type, llvm::Value* base, llvm::Value* index);
  void store_at(llvm::Value* value, llvm::Value* base, llvm::Value* index);

  /// The threads among which an atomic is atomic.
  llvm::SyncScope::ID device_scope();

  enum class Odds : std::uint8_t { Even, Likely, Unlikely };

  llvm::BasicBlock* new_block();
  void branch(llvm::Value* condition, Odds odds, llvm::BasicBlock* yes, llvm::BasicBlock* no);
  /// Runs one of two arms, and returns what it did. A constant condition builds only its arm.
  Parts choose(llvm::Value* condition, Odds odds, const std::function<Parts()>& yes,
               const std::function<Parts()>& no);
  void when(llvm::Value* condition, Odds odds, const std::function<void()>& body);
  void unless(llvm::Value* condition, Odds odds, const std::function<void()>& body);
  /// Runs `body` on the i64 number of each lane of a `lane_set`, from the lowest.
  void for_each_lane(llvm::Value* lanes, const std::function<void(llvm::Value*)>& body);

 private:
  llvm::Value* fold_mask(llvm::Value* mask, bool wants_any);

  llvm::Function& function_;
};

}  // namespace lanewise::codegen
