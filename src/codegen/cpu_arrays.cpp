// The ops on whole arrays, each of which is a service of `runtime/launch_abi.h`.
#include <llvm/IR/Module.h>

#include <algorithm>

#include "codegen/cpu_emitter.h"
#include "codegen/emit_cast.h"
#include "runtime/launch_abi.h"

namespace lanewise::codegen {

using ir::DType;
using ir::Opcode;
using llvm::Value;

static_assert(sizeof(abi::LinearAlgebra) == 12 && sizeof(abi::Matrix) == 48);

namespace {

// How much of the stack a function's slots may take. Small ones never leave it.
constexpr std::int64_t kSlotBytes = 128 << 10;
constexpr std::int64_t kCalleeSlotBytes = 32 << 10;
constexpr std::int64_t kSmallSlotBytes = 256;

}  // namespace

llvm::Constant* CpuEmitter::caller() {
  const abi::Caller who = &source_ == &module_.entry() ? abi::Caller::Host : abi::Caller::Task;
  return b_.getInt32(static_cast<std::uint32_t>(who));
}

void CpuEmitter::emit_heap_op(const ir::Op& op) {
  if (op.code == Opcode::Alloc) {
    Value* count = get(op.operands[0]);
    Value* bytes = b_.CreateMul(count, b_.getInt64(byte_size(op.result()->dtype())));
    Value* data = call_service(offsetof(abi::Services, allocate),
                               {caller(), b_.getInt32(op.site), bytes}, b_.getPtrTy());
    return_if(b_.CreateIsNull(data));
    parts(op.result()) = {data, count, b_.getInt64(1)};
  } else if (op.code == Opcode::Free) {
    call_service(offsetof(abi::Services, free), {caller(), get(op.operands[0])});
  } else if (op.code == Opcode::HeapMark) {
    set(op, call_service(offsetof(abi::Services, heap_mark), {caller()}, b_.getInt64Ty()));
  } else {
    const ir::ValueSpan kept = ir::ValueSpan(op.operands).subspan(1);
    Value* addresses = b_.scratch(b_.getInt64Ty(), std::ssize(kept));
    for (std::int64_t k = 0; const ir::Value* array : kept)
      b_.store_at(get(array), addresses, b_.getInt64(k++));
    call_service(offsetof(abi::Services, free_since),
                 {caller(), get(op.operands[0]), addresses, b_.getInt64(kept.size())});
  }
}

/// So that a kernel runs on a thread with a small stack, however many local arrays it has.
Value* CpuEmitter::allocate_large_slots() {
  if (frame_is_on_gpu_) return nullptr;
  std::int64_t room = is_callee_ ? kCalleeSlotBytes : kSlotBytes;
  Value* mark = nullptr;
  walk(source_.body(), [&](const ir::Op& op) {
    if (op.code != Opcode::Slot) return;
    const ir::ArrayType& type = op.result()->type.array();
    const std::int64_t bytes = scalar_count(type) * byte_size(type.dtype);
    if (bytes <= std::max(room, kSmallSlotBytes)) {
      room -= bytes;
      return;
    }
    if (is_callee_ && mark == nullptr) {
      mark = call_service(offsetof(abi::Services, heap_mark), {caller()}, b_.getInt64Ty());
    }
    Value* data = heap_slots_[&op] =
        call_service(offsetof(abi::Services, allocate),
                     {caller(), b_.getInt32(op.site), b_.getInt64(bytes)}, b_.getPtrTy());
    return_if(b_.CreateIsNull(data));
  });
  return mark;
}

/// A thread's heap outlasts the launch, so a task or callee must free its part however it ends.
void CpuEmitter::free_on_return(Value* mark) {
  for (llvm::BasicBlock& block : function_) {
    if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
    b_.SetInsertPoint(block.getTerminator());
    call_service(offsetof(abi::Services, free_since),
                 {caller(), mark, llvm::ConstantPointerNull::get(b_.getPtrTy()), b_.getInt64(0)});
  }
}

void CpuEmitter::emit_linear_algebra(const ir::Op& op) {
  const DType dtype = op.operands[0]->dtype();
  const bool is_complex = op.operands[0]->type.shape().rank != 0;
  Value* matrices = b_.scratch(b_.getInt64Ty(), 3 * sizeof(abi::Matrix) / sizeof(Word));
  Value* scales = b_.scratch(b_.getDoubleTy(), 4);
  std::int64_t word = 0;
  std::int64_t part = 0;
  for (const ir::Value* operand : op.operands) {
    Parts values = parts(operand);
    if (operand->type.is_array()) {
      const ir::ArrayType& type = operand->type.array();
      if (type.is_static()) {
        for (const int axis : {0, 1}) values.push_back(b_.getInt64(type.axis(axis).extent));
        for (int axis = 0; axis < 2 + type.element.rank; ++axis)
          values.push_back(b_.getInt64(type.axis(axis).stride));
      }
      if (!is_complex) values.push_back(b_.getInt64(1));
      for (Value* value : values) b_.store_at(value, matrices, b_.getInt64(word++));
    } else {
      if (!is_complex) values.push_back(b_.constant({dtype}));
      for (Value* value : values)
        b_.store_at(emit_cast(b_, value, dtype, DType::F64), scales, b_.getInt64(part++));
    }
  }
  llvm::Constant* call = global(llvm::ConstantStruct::getAnon(
      {b_.getInt32(op.site), caller(), b_.getInt8(static_cast<std::uint8_t>(op.code)),
       b_.getInt8(static_cast<std::uint8_t>(dtype)), b_.getInt8(is_complex ? 1 : 0),
       b_.getInt8(op.operands.size() == 5 ? 1 : 0)}));
  Value* answer = call_service(offsetof(abi::Services, linear_algebra), {call, matrices, scales},
                               b_.getInt8Ty());
  // A task goes on, since its iterations may come before the one that failed.
  if (!source_.task) return_if_cancelled();
  set(op, b_.CreateIsNotNull(answer));
}

}  // namespace lanewise::codegen
