#include "codegen/ptx/ptx_emitter.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include <array>

#include "codegen/emit_arithmetic.h"
#include "codegen/emit_cast.h"
#include "codegen/emit_memory.h"
#include "codegen/ptx/ptx.h"
#include "support/assert.h"

namespace lanewise::codegen {
namespace {

using ir::DType;
using ir::Opcode;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

constexpr int kContextWords = sizeof(abi::DeviceContext) / sizeof(Word);

/// A task works out its own bounds, so its box is not passed.
ir::ValueSpan arguments_of(const ir::Function& task) {
  return ir::ValueSpan(task.parameters()).subspan(2);
}

int argument_words(const ir::Function& task) {
  int words = 0;
  for (const ir::Value* argument : arguments_of(task)) words += word_count(argument->type);
  return words;
}

llvm::Function* declare_task(const ir::Function& task, int block_size, const std::string& name,
                             llvm::Module& output) {
  llvm::LLVMContext& context = output.getContext();
  auto* function = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(context),
                              {llvm::PointerType::getUnqual(context)}, false),
      llvm::Function::ExternalLinkage, name, output);
  const int words = argument_words(task) <= abi::kMaxDirectWords ? argument_words(task) : 1;
  llvm::Type* block = llvm::ArrayType::get(llvm::Type::getInt64Ty(context), kContextWords + words);
  function->addParamAttr(0, llvm::Attribute::getWithByValType(context, block));
  function->addParamAttr(0, llvm::Attribute::getWithAlignment(context, llvm::Align(sizeof(Word))));
  function->setCallingConv(llvm::CallingConv::PTX_Kernel);
  function->setDoesNotThrow();
  function->setConvergent();
  // This makes the driver fit the registers to the block, so that no block size fails to launch.
  function->addFnAttr("nvvm.maxntid", std::to_string(block_size));
  return function;
}

bool can_fail(const ir::Module& module) {
  bool found = false;
  for (const auto& function : module.functions) {
    if (function.get() == &module.entry()) continue;
    walk(function->body(), [&](const ir::Op& op) {
      found = found || op.code == Opcode::Check || op.attributes.bounds == ir::Bounds::Raise;
    });
  }
  return found;
}

/// An instruction within 2 ulp, in place of a correctly rounded sequence; or none.
intrinsic::ID approximation_of(const ir::Op& op) {
  if (!op.attributes.fast || op.result()->dtype() != DType::F32) return intrinsic::not_intrinsic;
  if (op.code == Opcode::Div) return intrinsic::nvvm_div_full;
  if (op.code == Opcode::Sqrt) return intrinsic::nvvm_sqrt_approx_f;
  if (op.code == Opcode::Rsqrt) return intrinsic::nvvm_rsqrt_approx_f;
  return intrinsic::not_intrinsic;
}

}  // namespace

void emit_device_module(const ir::Module& module, const Machine& machine, llvm::Module& output,
                        std::vector<abi::DeviceMessage>& messages) {
  const bool polls = can_fail(module);
  std::vector<llvm::Function*> functions(module.functions.size());
  for (std::int64_t k = 1; k < std::ssize(functions); ++k) {
    if (const std::optional<ir::TaskInfo>& task = module[k].task) {
      functions[k] = declare_task(module[k], task->block_size, device_entry_name(k), output);
    } else {
      functions[k] = declare_callee(module[k], "func" + std::to_string(k), machine, output);
      functions[k]->setLinkage(llvm::Function::InternalLinkage);
    }
  }
  for (std::int64_t k = 1; k < std::ssize(functions); ++k)
    PtxEmitter(module[k], *functions[k], machine, functions, messages, polls).emit_function();
}

Value* PtxEmitter::context_word(std::size_t offset) {
  return b_.load_at(b_.getInt64Ty(), function_.getArg(0), b_.getInt64(offset / sizeof(Word)));
}

Value* PtxEmitter::context_pointer(std::size_t offset) {
  return b_.load_at(b_.getPtrTy(kGlobalMemory), function_.getArg(0),
                    b_.getInt64(offset / sizeof(Word)));
}

/// Passing the address of a task's parameter would copy its arguments to the stack as well.
Value* PtxEmitter::context_for_callee() {
  if (!source_.task) return function_.getArg(0);
  Value* copy = b_.scratch(b_.getInt64Ty(), kContextWords);
  for (int k = 0; k < kContextWords; ++k)
    b_.store_at(context_word(k * sizeof(Word)), copy, b_.getInt64(k));
  return copy;
}

/// A callee's array may be its caller's local, on which no atomic instruction works.
void PtxEmitter::emit_access(const ir::Op& op) {
  const ir::Value* array = op.operands[0];
  if (rule_of(op.code) != ir::Rule::Update || source_.task || array->type.array().rank() != 0)
    return Emitter::emit_access(op);
  const Place place{array->dtype(), 1, get(array), get(op.operands[1]), 0, get(op.operands[2])};
  const auto update_plainly = [&] {
    const Parts old = emit_read(b_, place);
    const Parts given = get(ir::ValueSpan(op.operands).subspan(3));
    Value* fresh = given.empty() ? old[0] : given[0];
    if (op.code == Opcode::Update)
      fresh = emit_arithmetic(b_, op.attributes.combiner, place.dtype, {old[0], fresh});
    if (given.size() == 2)
      fresh = b_.CreateSelect(b_.CreateICmpEQ(old[0], given[1]), fresh, old[0]);
    emit_write(b_, place, {fresh});
    return old;
  };
  const auto update_atomically = [&] {
    Emitter::emit_access(op);
    return parts(op.result());
  };
  Value* is_local = b_.CreateIntrinsic(intrinsic::nvvm_isspacep_local, {}, {place.base});
  set(op, b_.choose(is_local, LaneBuilder::Odds::Even, update_plainly, update_atomically)[0]);
}

void PtxEmitter::emit_function() {
  if (!source_.task) return emit_callee();
  Value* words = argument_words(source_) <= abi::kMaxDirectWords
                     ? b_.CreatePtrAdd(function_.getArg(0), b_.getInt64(sizeof(abi::DeviceContext)))
                     : context_pointer(sizeof(abi::DeviceContext));
  load_words(arguments_of(source_), words, kGlobalMemory);
  return_if_cancelled();
  emit(source_.body());
  b_.CreateRetVoid();
}

void PtxEmitter::emit_special(const ir::Op& op) {
  constexpr std::array kThreadProperties{
      intrinsic::nvvm_read_ptx_sreg_tid_x, intrinsic::nvvm_read_ptx_sreg_ctaid_x,
      intrinsic::nvvm_read_ptx_sreg_ntid_x, intrinsic::nvvm_read_ptx_sreg_nctaid_x};
  switch (op.code) {
    case Opcode::Guard:
    case Opcode::Print:
    case Opcode::Check:
      return emit_message(op);
    case Opcode::Call:
      return emit_call(op, functions_[op.attributes.immediate], context_for_callee());
    case Opcode::LaunchKey:
      return set(op, context_word(offsetof(abi::DeviceContext, random_key)));
    case Opcode::Thread:
      return set(op, b_.CreateIntrinsic(kThreadProperties.at(op.attributes.immediate), Parts{}));
    case Opcode::BlockArray: {
      const ir::ArrayType& array = op.result()->type.array();
      llvm::Type* type = llvm::ArrayType::get(b_.memory_type(array.dtype),
                                              std::max<std::int64_t>(scalar_count(array), 1));
      return set(op, new llvm::GlobalVariable(*function_.getParent(), type, false,
                                              llvm::GlobalValue::InternalLinkage,
                                              llvm::UndefValue::get(type), "block_array", nullptr,
                                              llvm::GlobalValue::NotThreadLocal, kSharedMemory));
    }
    case Opcode::Barrier:
      if (op.operands.empty()) {
        b_.CreateIntrinsic(intrinsic::nvvm_barrier_cta_sync_all, {}, {b_.getInt32(0)});
      } else {
        b_.CreateIntrinsic(intrinsic::nvvm_bar_warp_sync, {}, {get(op.operands[0])});
      }
      return;
    case Opcode::Shuffle:
      return set(op, emit_shuffle(op));
    default:
      LW_UNREACHABLE("a GPU cannot run " + std::string(spelling(op.code)));
  }
}

Value* PtxEmitter::emit_shuffle(const ir::Op& op) {
  constexpr std::array kModes{intrinsic::nvvm_shfl_sync_idx_i32, intrinsic::nvvm_shfl_sync_up_i32,
                              intrinsic::nvvm_shfl_sync_down_i32,
                              intrinsic::nvvm_shfl_sync_bfly_i32};
  const Parts in = get(op.operands);
  // A thread whose source lies beyond this lane keeps its own value.
  const int limit =
      static_cast<ir::ShuffleMode>(op.attributes.immediate) == ir::ShuffleMode::Up ? 0 : 31;
  Value* moved = b_.CreateIntrinsic(
      kModes.at(op.attributes.immediate), {},
      {in[0], b_.CreateBitCast(in[1], b_.getInt32Ty()), in[2], b_.getInt32(limit)});
  return b_.CreateBitCast(moved, in[1]->getType());
}

Value* PtxEmitter::emit_elementwise(const ir::Op& op) {
  const DType dtype = op.result()->dtype();
  Parts in = get(op.operands);
  if (const intrinsic::ID id = approximation_of(op); id != intrinsic::not_intrinsic)
    return b_.CreateIntrinsic(id, {}, in);
  if (is_float(dtype) && !is_half(dtype) && (op.code == Opcode::Min || op.code == Opcode::Max)) {
    return b_.CreateBinaryIntrinsic(
        op.code == Opcode::Min ? intrinsic::minimumnum : intrinsic::maximumnum, in[0], in[1]);
  }
  if (!is_float(dtype) || !(is_elementary(op.code) || op.code == Opcode::Rem))
    return Emitter::emit_elementwise(op);

  const DType work = is_half(dtype) ? DType::F32 : dtype;
  for (Value*& operand : in) operand = emit_cast(b_, operand, dtype, work);
  std::string name = "__nv_" + std::string(op.code == Opcode::Rem ? "fmod" : spelling(op.code));
  if (work == DType::F32) name += 'f';
  llvm::Type* type = b_.type_of(work);
  const llvm::FunctionCallee callee = function_.getParent()->getOrInsertFunction(
      name, llvm::FunctionType::get(type, std::vector(in.size(), type), false));
  return emit_cast(b_, b_.CreateCall(callee, in), work, dtype);
}

}  // namespace lanewise::codegen
