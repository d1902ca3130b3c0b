// The constants built here mirror the structs of `runtime/launch_abi.h`.
#include "codegen/cpu_emitter.h"

#include <llvm/IR/Module.h>

#include <algorithm>
#include <string>
#include <vector>

#include "codegen/emit_memory.h"
#include "codegen/object_code.h"
#include "codegen/ptx/ptx.h"
#include "codegen/shared_code.h"
#include "ir/search.h"
#include "runtime/launch_abi.h"
#include "support/assert.h"

namespace lanewise::codegen {

using llvm::Value;
using Odds = LaneBuilder::Odds;

static_assert(sizeof(abi::Task) == 64 && sizeof(abi::Reduction) == 2 && sizeof(abi::Claim) == 8);
static_assert(sizeof(abi::BoundsFault) == 16 && sizeof(abi::Subscript) == 24);

namespace {

/// With AVX-512's byte instructions, LLVM joins the masks of interleaved registers into one, and
/// takes it apart again at every use. A task that has no narrow lanes is better off without them,
/// unless it may pass a mask to a callee, which would expect it joined.
bool has_separate_masks(const ir::Function& source, const Machine& machine) {
  if (machine.register_lanes != 16 || !source.task || source.task->grain <= 16) return false;
  const auto is_narrow = [](const ir::Value* value) {
    const ir::Type& type = value->type;
    return byte_size(value->dtype()) < 4 &&
           (type.is_array() || (type.lanes() > 1 && type.dtype() != ir::DType::U1));
  };
  return !any_op(source.body(), [&](const ir::Op& op) {
    return op.code == ir::Opcode::Call || std::ranges::any_of(op.operands, is_narrow);
  });
}

llvm::Function* declare(const ir::Module& module, std::int64_t number, const Machine& machine,
                        llvm::Module& output) {
  const ir::Function& source = module[number];
  const std::string name =
      number == 0 ? kEntrySymbol : (source.task ? kTaskPrefix : "func") + std::to_string(number);
  llvm::Function* function = output.getFunction(name);
  if (function != nullptr) return function;
  if (number != 0 && !source.task) {
    function = declare_callee(source, name, machine, output);
  } else {
    llvm::LLVMContext& context = output.getContext();
    const std::vector<llvm::Type*> parameters(source.task ? 4 : 3,
                                              llvm::PointerType::getUnqual(context));
    function = llvm::Function::Create(
        llvm::FunctionType::get(llvm::Type::getVoidTy(context), parameters, false),
        llvm::Function::ExternalLinkage, name, output);
  }
  function->setDoesNotThrow();
  function->addFnAttr("tune-cpu", machine.tuning);
  function->addFnAttr("prefer-vector-width", std::to_string(32 * machine.register_lanes));
  function->addFnAttr("min-legal-vector-width", std::to_string(32 * machine.register_lanes));
  // LLVM would not align the stack for spills alone, and they would straddle cache lines.
  if (source.task && source.task->grain > 1)
    function->addFnAttr(llvm::Attribute::getWithStackAlignment(
        output.getContext(), llvm::Align(4 * machine.register_lanes)));
  if (has_separate_masks(source, machine))
    function->addFnAttr("target-features", machine.features + ",-avx512bw");

  // A frame with large local arrays must not step over the stack's guard page.
  function->addFnAttr("probe-stack", "inline-asm");
  return function;
}

Value* call_service_of(LaneBuilder& b, Value* context, std::size_t offset, const Parts& arguments,
                       llvm::Type* result = nullptr) {
  const auto member = [&](Value* base, std::size_t bytes) {
    return b.CreateLoad(b.getPtrTy(), b.CreatePtrAdd(base, b.getInt64(bytes)));
  };
  Value* service = member(member(context, offsetof(abi::Context, services)), offset);
  Parts all{context};
  all.append(arguments);
  std::vector<llvm::Type*> types;
  for (const Value* argument : all) types.push_back(argument->getType());
  if (result == nullptr) result = b.getVoidTy();
  return b.CreateCall(llvm::FunctionType::get(result, types, false), service, all);
}

/// With fewer, sharing the code that reports a fault costs more than it saves.
constexpr int kManyGuards = 8;

}  // namespace

CpuEmitter::CpuEmitter(const ir::Module& module, std::int64_t number, const Machine& machine,
                       llvm::Module& output)
    : Emitter(module[number], *declare(module, number, machine, output), machine),
      module_(module),
      is_callee_(number != 0 && !source_.task),
      context_(function_.getArg(is_callee_ ? 0 : 2)),
      frame_is_on_gpu_(is_for_gpu(module)) {
  function_.setDSOLocal(true);
  walk(source_.body(),
       [&](const ir::Op& op) { guard_count_ += op.code == ir::Opcode::Guard ? 1 : 0; });
}

void CpuEmitter::emit_function() {
  Value* mark = allocate_large_slots();
  if (is_callee_) {
    emit_callee();
    if (mark != nullptr) free_on_return(mark);
    return;
  }
  const ir::ValueSpan parameters = source_.parameters();
  const std::size_t box = source_.task ? 2 * source_.task->rank : 0;
  if (box != 0) load_words(parameters.first(box), function_.getArg(3));
  load_words(parameters.subspan(box), function_.getArg(0));
  emit(source_.body());
  store_words(source_.body().yields, function_.getArg(1));
  b_.CreateRetVoid();
  if (source_.task && (!heap_slots_.empty() || contains(source_.body(), ir::Opcode::Alloc))) {
    free_on_return(b_.getInt64(0));
  }
}

void CpuEmitter::emit_special(const ir::Op& op) {
  switch (op.code) {
    case ir::Opcode::FrameSlot:
      return emit_frame_slot(op);
    case ir::Opcode::Launch:
      return emit_launch(op);
    case ir::Opcode::Alloc:
    case ir::Opcode::Free:
    case ir::Opcode::HeapMark:
    case ir::Opcode::FreeSince:
      return emit_heap_op(op);
    case ir::Opcode::TryMatmul:
    case ir::Opcode::Cholesky:
    case ir::Opcode::Solve:
      return emit_linear_algebra(op);
    case ir::Opcode::Call:
      return emit_call(
          op, declare(module_, op.attributes.immediate, b_.machine, *function_.getParent()),
          context_);
    case ir::Opcode::StackRoom:
      return set(op, b_.CreateCall(function_.getParent()->getOrInsertFunction("stack_room",
                                                                              b_.getInt64Ty())));
    case ir::Opcode::Claim:
      return emit_claim(op);
    case ir::Opcode::Guard:
      return emit_guard(op);
    case ir::Opcode::Print:
    case ir::Opcode::Check:
      return emit_message(op);
    case ir::Opcode::LaunchKey:
      return set(
          op, b_.CreateLoad(b_.getInt64Ty(), context_member(offsetof(abi::Context, random_key))));
    default:
      LW_UNREACHABLE("a CPU cannot run " + std::string(spelling(op.code)));
  }
}

void CpuEmitter::emit_frame_slot(const ir::Op& op) {
  Value* frame = b_.CreateLoad(b_.getPtrTy(), context_member(offsetof(abi::Context, frame)));
  set(op, b_.CreatePtrAdd(frame, b_.getInt64(op.attributes.immediate)));
  if (!frame_is_on_gpu_) clear(get(op.result()), op.result()->type.array());
}

/// All that a host program reads from a GPU is whole slots of the frame.
void CpuEmitter::emit_access(const ir::Op& op) {
  if (!frame_is_on_gpu_) return Emitter::emit_access(op);
  LW_ASSERT(op.code == ir::Opcode::Read, "the host would write to a GPU's memory");
  const ir::DType dtype = op.result()->dtype();
  const int size = op.result()->type.shape().size();
  Value* copy = b_.scratch(b_.memory_type(dtype), size);
  call_service(offsetof(abi::Services, fetch),
               {copy, get(op.operands[0]), b_.getInt64(std::int64_t{size} * byte_size(dtype))});
  return_if_cancelled();
  parts(op.result()) = emit_read(b_, {dtype, size, copy, b_.getInt32(0), 0, b_.getTrue()});
}

Value* CpuEmitter::load_cancelled() {
  llvm::LoadInst* flag =
      b_.CreateLoad(b_.getInt32Ty(), context_member(offsetof(abi::Context, cancelled)));
  flag->setAtomic(llvm::AtomicOrdering::Monotonic);
  return flag;
}

void CpuEmitter::return_if_cancelled() { return_if(b_.CreateIsNotNull(load_cancelled())); }

void CpuEmitter::return_if_interrupted() {
  return_if(b_.CreateICmpEQ(load_cancelled(), b_.getInt32(1)));
}

Value* CpuEmitter::context_member(std::size_t offset) {
  return b_.CreatePtrAdd(context_, b_.getInt64(offset));
}

Value* CpuEmitter::call_service(std::size_t offset, const Parts& arguments, llvm::Type* result) {
  return call_service_of(b_, context_, offset, arguments, result);
}

llvm::Constant* CpuEmitter::global(llvm::Constant* contents) {
  return new llvm::GlobalVariable(*function_.getParent(), contents->getType(), true,
                                  llvm::GlobalValue::PrivateLinkage, contents);
}

llvm::Constant* CpuEmitter::global(llvm::StringRef text) {
  return global(llvm::ConstantDataArray::getString(b_.getContext(), text));
}

Value* CpuEmitter::message_words(Value* mask, ir::ValueSpan values) {
  Value* words = b_.scratch(b_.getInt64Ty(), std::ssize(values));
  store_message(b_, mask, values, get(values), words);
  return words;
}

void CpuEmitter::emit_launch(const ir::Op& op) {
  const std::optional<ir::TaskInfo>& info = module_[op.attributes.immediate].task;
  if (!info) LW_UNREACHABLE("only a task can be launched");
  std::vector<std::uint8_t> reductions;
  for (std::size_t k = 0; k < op.results.size(); ++k) {
    reductions.push_back(static_cast<std::uint8_t>(info->combiners[k]));
    reductions.push_back(static_cast<std::uint8_t>(op.results[k]->dtype()));
  }
  const std::int64_t words = std::ssize(get(op.operands));
  llvm::Constant* null = llvm::ConstantPointerNull::get(b_.getPtrTy());
  llvm::Constant* entry = frame_is_on_gpu_ ? nullptr
                                           : declare(module_, op.attributes.immediate, b_.machine,
                                                     *function_.getParent());
  Value* task = global(llvm::ConstantStruct::getAnon(
      {entry != nullptr ? entry : null,
       global(llvm::ConstantDataArray::get(b_.getContext(), reductions)), b_.getInt64(info->cost),
       b_.getInt32(op.results.size()), b_.getInt32(info->rank), b_.getInt32(info->grain),
       b_.getInt32(op.attributes.threads), b_.getInt32(info->bounded ? 1 : 0),
       b_.getInt32(info->site),
       entry != nullptr ? null : global(device_entry_name(op.attributes.immediate)),
       b_.getInt32(words - (2 * std::int64_t{info->rank})), b_.getInt32(info->block_size)}));
  if (info->is_told_cost) {
    Value* copy = b_.scratch(b_.getInt64Ty(), sizeof(abi::Task) / sizeof(Word));
    b_.CreateMemCpy(copy, llvm::Align(8), task, llvm::Align(8), sizeof(abi::Task));
    b_.store_at(get(op.operands.back()), copy,
                b_.getInt64(offsetof(abi::Task, cost) / sizeof(Word)));
    task = copy;
  }

  // The box comes first in the same block as the arguments.
  Value* box = b_.scratch(b_.getInt64Ty(), words);
  store_words(op.operands, box);
  Value* arguments = b_.CreateConstGEP1_32(b_.getInt64Ty(), box, 2 * info->rank);
  Value* results = b_.scratch(b_.getInt64Ty(), std::ssize(op.results));
  call_service(offsetof(abi::Services, launch), {task, arguments, box, results});
  return_if_cancelled();
  load_words(op.results, results);
}

/// A claim stands at the top of its task, so the address that it gives holds for all the rest.
void CpuEmitter::emit_claim(const ir::Op& op) {
  const ir::Value* array = op.operands[0];
  llvm::Constant* claim = global(
      llvm::ConstantStruct::getAnon({b_.getInt8(static_cast<std::uint8_t>(op.attributes.combiner)),
                                     b_.getInt8(static_cast<std::uint8_t>(array->dtype())),
                                     b_.getInt32(op.attributes.immediate)}));
  Value* own =
      call_service(offsetof(abi::Services, claim),
                   {claim, get(array), get(op.operands[1]), get(op.operands[2])}, b_.getPtrTy());
  return_if_cancelled();
  Value* is_alone = claims_[array] = b_.CreateIsNotNull(own);
  parts(array).front() = b_.CreateSelect(is_alone, own, get(array));
  if (!op.results.empty()) set(op, is_alone);
}

void CpuEmitter::emit_guard(const ir::Op& op) {
  Value* is_inside = get(op.operands[0]);
  const bool is_fatal = op.attributes.bounds == ir::Bounds::Raise;
  // LLVM joins this branch with that of the access only if both test the very same value.
  b_.unless(b_.all(is_inside), Odds::Likely, [&] {
    const ir::ValueSpan triples = ir::ValueSpan(op.operands).subspan(1);
    llvm::Constant* fault = global(llvm::ConstantStruct::getAnon(
        {b_.getInt32(op.site), b_.getInt32(triples.size() / 3),
         b_.getInt32(op.attributes.immediate), b_.getInt32(is_fatal ? 1 : 0)}));
    const auto report = [&](LaneBuilder& b, const Parts& in) {
      Value* words = b.scratch(b.getInt64Ty(), std::ssize(triples));
      store_message(b, b.CreateNot(in[2]), triples, llvm::ArrayRef(in).drop_front(3), words);
      call_service_of(b, in[0], offsetof(abi::Services, out_of_bounds), {in[1], words});
      return Parts{};
    };
    Parts arguments{context_, fault, is_inside};
    arguments.append(get(triples));
    if (guard_count_ < kManyGuards) {
      report(b_, arguments);
    } else {
      std::string name = "fault";
      for (const ir::Value* detail : triples) name += spelling(detail->dtype());
      call_shared(b_, name, arguments, report);
    }
    if (is_fatal) return_if(b_.getTrue());
  });
}

void CpuEmitter::emit_message(const ir::Op& op) {
  const bool prints = op.code == ir::Opcode::Print;
  Value* speaks = prints ? get(op.operands[0]) : b_.CreateNot(get(op.operands[0]));
  b_.when(b_.any(speaks), Odds::Unlikely, [&] {
    Value* format = global(op.attributes.text);
    Value* values = message_words(speaks, ir::ValueSpan(op.operands).subspan(1));
    if (prints) return void(call_service(offsetof(abi::Services, print), {format, values}));
    call_service(offsetof(abi::Services, fail), {b_.getInt32(op.site), format, values});
    return_if(b_.getTrue());
  });
}

}  // namespace lanewise::codegen
