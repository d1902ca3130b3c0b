// Calls into the runtime. The constants built here mirror the structs of `runtime/launch_abi.h`.
#include <llvm/IR/Module.h>

#include "codegen/emit_cast.h"
#include "codegen/emitter.h"
#include "runtime/launch_abi.h"
#include "support/assert.h"

namespace lanewise::codegen {

using llvm::Value;
using Odds = LaneBuilder::Odds;

static_assert(sizeof(abi::Task) == 64 && sizeof(abi::Reduction) == 2);
static_assert(sizeof(abi::BoundsFault) == 16 && sizeof(abi::Subscript) == 24);

Value* Emitter::context_member(std::size_t offset) {
  return b_.CreatePtrAdd(context_, b_.getInt64(offset));
}

void Emitter::call_service(std::size_t offset, const Parts& arguments) {
  Value* services = b_.CreateLoad(b_.getPtrTy(), context_member(offsetof(abi::Context, services)));
  Value* service = b_.CreateLoad(b_.getPtrTy(), b_.CreatePtrAdd(services, b_.getInt64(offset)));
  Parts all{context_};
  all.append(arguments);
  std::vector<llvm::Type*> types;
  for (const Value* argument : all) types.push_back(argument->getType());
  b_.CreateCall(llvm::FunctionType::get(b_.getVoidTy(), types, false), service, all);
}

llvm::Constant* Emitter::global(llvm::Constant* contents) {
  return new llvm::GlobalVariable(*function_.getParent(), contents->getType(), true,
                                  llvm::GlobalValue::PrivateLinkage, contents);
}

/// An array with a word for each value, taken from the first lane of `mask`.
Value* Emitter::words_of_first_lane(Value* mask, ir::ValueSpan values) {
  Value* words = b_.scratch(b_.getInt64Ty(), std::ssize(values));
  Value* lane = nullptr;
  for (std::int64_t k = 0; const ir::Value* value : values) {
    Value* scalar = get(value);
    if (value->type.lanes() > 1) {
      if (lane == nullptr)
        lane = b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, b_.lane_set(mask), b_.getTrue());
      scalar = b_.CreateExtractElement(scalar, lane);
    }
    if (is_integer(value->dtype())) scalar = emit_cast(b_, scalar, value->dtype(), ir::DType::I64);
    b_.store_at(scalar, words, b_.getInt64(k++));
  }
  return words;
}

void Emitter::emit_launch(const ir::Op& op) {
  const std::optional<ir::TaskInfo>& info = module_[op.attributes.immediate].task;
  if (!info) LW_UNREACHABLE("a call was not inlined");
  std::vector<std::uint8_t> reductions;
  for (std::size_t k = 0; k < op.results.size(); ++k) {
    reductions.push_back(static_cast<std::uint8_t>(info->combiners[k]));
    reductions.push_back(static_cast<std::uint8_t>(op.results[k]->dtype()));
  }
  llvm::Constant* task = global(llvm::ConstantStruct::getAnon(
      {functions_[op.attributes.immediate],
       global(llvm::ConstantDataArray::get(b_.getContext(), reductions)), b_.getInt64(info->cost),
       b_.getInt32(op.results.size()), b_.getInt32(info->rank), b_.getInt32(info->grain),
       b_.getInt32(op.attributes.threads), b_.getInt32(info->bounded ? 1 : 0),
       b_.getInt32(info->site)}));

  // The box comes first in the same block as the arguments.
  Value* box = b_.scratch(b_.getInt64Ty(), std::ssize(get(op.operands)));
  store_words(op.operands, box);
  Value* arguments = b_.CreateConstGEP1_32(b_.getInt64Ty(), box, 2 * info->rank);
  Value* results = b_.scratch(b_.getInt64Ty(), std::ssize(op.results));
  call_service(offsetof(abi::Services, launch), {task, arguments, box, results});
  return_if_cancelled();
  load_words(op.results, results);
}

void Emitter::emit_guard(const ir::Op& op) {
  Value* is_inside = get(op.operands[0]);
  const bool is_fatal = op.attributes.bounds == ir::Bounds::Raise;
  b_.when(b_.CreateNot(b_.all(is_inside)), Odds::Unlikely, [&] {
    const ir::ValueSpan triples = ir::ValueSpan(op.operands).subspan(1);
    llvm::Constant* fault = global(llvm::ConstantStruct::getAnon(
        {b_.getInt32(op.site), b_.getInt32(triples.size() / 3),
         b_.getInt32(op.attributes.immediate), b_.getInt32(is_fatal ? 1 : 0)}));
    call_service(offsetof(abi::Services, out_of_bounds),
                 {fault, words_of_first_lane(b_.CreateNot(is_inside), triples)});
    if (is_fatal) return_if(b_.getTrue());
  });
}

void Emitter::emit_message(const ir::Op& op) {
  const bool prints = op.code == ir::Opcode::Print;
  Value* speaks = prints ? get(op.operands[0]) : b_.CreateNot(get(op.operands[0]));
  b_.when(b_.any(speaks), Odds::Unlikely, [&] {
    Value* format = global(llvm::ConstantDataArray::getString(b_.getContext(), op.attributes.text));
    Value* values = words_of_first_lane(speaks, ir::ValueSpan(op.operands).subspan(1));
    if (prints) return call_service(offsetof(abi::Services, print), {format, values});
    call_service(offsetof(abi::Services, fail), {b_.getInt32(op.site), format, values});
    return_if(b_.getTrue());
  });
}

}  // namespace lanewise::codegen
