// A callee takes the context, the address for its results, and then the parts of its arguments.
#include <llvm/IR/Module.h>

#include "codegen/emitter.h"

namespace lanewise::codegen {
namespace {

using llvm::Value;

constexpr unsigned kResults = 1;

llvm::StructType* record_of(LaneBuilder& b, ir::ValueSpan values) {
  std::vector<llvm::Type*> members;
  for (const ir::Value* value : values) {
    members.insert(members.end(), value->type.shape().size(),
                   b.type_of(value->dtype(), value->type.lanes()));
  }
  return llvm::StructType::get(b.getContext(), members);
}

}  // namespace

llvm::Function* declare_callee(const ir::Function& source, const std::string& name,
                               const Machine& machine, llvm::Module& output) {
  llvm::LLVMContext& context = output.getContext();
  llvm::Type* pointer = llvm::PointerType::getUnqual(context);
  std::vector<llvm::Type*> parameters{pointer, pointer};
  for (const ir::Value* parameter : source.parameters()) {
    const ir::Type& type = parameter->type;
    if (type.is_array()) parameters.push_back(pointer);
    parameters.insert(parameters.end(), word_count(type) - (type.is_array() ? 1 : 0),
                      type.is_array()
                          ? llvm::Type::getInt64Ty(context)
                          : LaneBuilder::type_of(context, machine, type.dtype(), type.lanes()));
  }
  auto* function = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), parameters, false),
      llvm::Function::ExternalLinkage, name, output);
  function->setDoesNotThrow();
  // The passes have decided, and have measured its frame.
  function->addFnAttr(llvm::Attribute::NoInline);
  return function;
}

void Emitter::emit_callee() {
  unsigned position = kResults + 1;
  for (const ir::Value* parameter : source_.parameters()) {
    for (int k = 0; k < word_count(parameter->type); ++k)
      parts(parameter).push_back(function_.getArg(position++));
  }
  llvm::StructType* record = record_of(b_, source_.body().yields);
  for (unsigned k = 0; Value* part : emit(source_.body())) {
    b_.CreateStore(part, b_.CreateStructGEP(record, function_.getArg(kResults), k++));
  }
  b_.CreateRetVoid();
}

void Emitter::emit_call(const ir::Op& op, llvm::Function* callee, Value* context) {
  llvm::StructType* record = record_of(b_, op.results);
  llvm::BasicBlock& entry = function_.getEntryBlock();
  Value* results = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(record);
  Parts arguments{context, results};
  for (Value* part : get(op.operands)) {
    // A callee does not know in which of a GPU's memories an array lies.
    const bool is_address = part->getType()->isPointerTy();
    arguments.push_back(is_address ? b_.CreateAddrSpaceCast(part, b_.getPtrTy()) : part);
  }
  b_.CreateCall(callee, arguments);
  return_if_cancelled();
  for (unsigned k = 0; const ir::Value* result : op.results) {
    parts(result).clear();
    for (int component = 0; component < result->type.shape().size(); ++component, ++k) {
      parts(result).push_back(
          b_.CreateLoad(record->getElementType(k), b_.CreateStructGEP(record, results, k)));
    }
  }
}

}  // namespace lanewise::codegen
