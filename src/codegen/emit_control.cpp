#include "codegen/emit_arithmetic.h"
#include "codegen/emitter.h"

namespace lanewise::codegen {

using llvm::Value;
using Odds = LaneBuilder::Odds;

void Emitter::emit_if(const ir::Op& op) {
  const auto then = [&] {
    rare_regions_ += op.attributes.rare ? 1 : 0;
    Parts yields = emit(*op.regions[0]);
    rare_regions_ -= op.attributes.rare ? 1 : 0;
    return yields;
  };
  set(op.results, b_.choose(get(op.operands[0]), op.attributes.rare ? Odds::Unlikely : Odds::Even,
                            then, [&] { return emit(*op.regions[1]); }));
}

/// A `for` is a `while` that carries its index first.
void Emitter::emit_loop(const ir::Op& op) {
  const bool counts = op.code == ir::Opcode::For;
  const ir::Region& body = *op.regions.back();
  Parts initial = get(op.operands);
  if (counts) initial.erase(initial.begin() + 1);
  llvm::BasicBlock* before = b_.GetInsertBlock();
  llvm::BasicBlock* header = b_.new_block();
  llvm::BasicBlock* inside = b_.new_block();
  llvm::BasicBlock* after = b_.new_block();
  b_.CreateBr(header);

  b_.SetInsertPoint(header);
  Parts carried;
  for (Value* value : initial) {
    llvm::PHINode* phi = b_.CreatePHI(value->getType(), 2);
    phi->addIncoming(value, before);
    carried.push_back(phi);
  }
  for (const ir::Region* region : op.regions) set(region->arguments, carried);
  const ir::DType index_type = counts ? op.operands[0]->dtype() : ir::DType::I32;
  Value* goes_on =
      counts ? emit_arithmetic(b_, ir::Opcode::Lt, index_type, {carried[0], get(op.operands[1])})
             : emit(*op.regions[0])[0];
  b_.CreateCondBr(goes_on, inside, after);

  b_.SetInsertPoint(inside);
  rare_regions_ += op.attributes.rare ? 1 : 0;
  Parts next = emit(body);
  rare_regions_ -= op.attributes.rare ? 1 : 0;
  if (counts) {
    const bool is_signed = is_signed_integer(index_type);
    Value* one = llvm::ConstantInt::get(carried[0]->getType(), 1);
    next.insert(next.begin(), b_.CreateAdd(carried[0], one, "", !is_signed, is_signed));
    if (op.attributes.polls) return_if_interrupted();
  } else {
    return_if_cancelled();
  }
  for (std::size_t k = 0; k < next.size(); ++k) {
    llvm::cast<llvm::PHINode>(carried[k])->addIncoming(next[k], b_.GetInsertBlock());
  }
  b_.CreateBr(header);

  b_.SetInsertPoint(after);
  set(op.results, llvm::ArrayRef(carried).take_back(op.results.size()));
}

void Emitter::return_if(Value* condition) {
  if (early_return_ == nullptr) {
    early_return_ = b_.new_block();
    llvm::IRBuilder<>(early_return_).CreateRetVoid();
  }
  llvm::BasicBlock* rest = b_.new_block();
  b_.branch(condition, Odds::Unlikely, early_return_, rest);
  b_.SetInsertPoint(rest);
}

}  // namespace lanewise::codegen
