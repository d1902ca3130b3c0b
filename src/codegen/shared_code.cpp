#include "codegen/shared_code.h"

#include <llvm/IR/Module.h>

#include <vector>

namespace lanewise::codegen {
namespace {

std::vector<llvm::Type*> types_of(const Parts& values) {
  std::vector<llvm::Type*> types;
  for (const llvm::Value* value : values) types.push_back(value->getType());
  return types;
}

/// The result's type is known only once the body is built, so that is built in a draft.
llvm::Function* define(LaneBuilder& outer, const std::string& name, const Parts& arguments,
                       const SharedBody& body) {
  llvm::Function& caller = *outer.GetInsertBlock()->getParent();
  const auto create = [&](llvm::Type* result, const std::string& symbol) {
    llvm::Function* function =
        llvm::Function::Create(llvm::FunctionType::get(result, types_of(arguments), false),
                               llvm::Function::InternalLinkage, symbol, caller.getParent());
    function->addFnAttrs(
        llvm::AttrBuilder(outer.getContext(), caller.getAttributes().getFnAttrs()));
    return function;
  };
  llvm::Function* draft = create(outer.getVoidTy(), "");
  LaneBuilder b(*draft, outer.machine);
  Parts parameters;
  for (llvm::Argument& parameter : draft->args()) parameters.push_back(&parameter);
  const Parts results = body(b, parameters);
  llvm::Type* record = llvm::StructType::get(b.getContext(), types_of(results));
  llvm::Value* returned = llvm::PoisonValue::get(record);
  for (unsigned k = 0; k < results.size(); ++k)
    returned = b.CreateInsertValue(returned, results[k], k);
  b.CreateRet(returned);

  llvm::Function* function = create(record, name);
  function->splice(function->end(), draft);
  for (unsigned k = 0; k < parameters.size(); ++k)
    parameters[k]->replaceAllUsesWith(function->getArg(k));
  draft->eraseFromParent();
  return function;
}

}  // namespace

Parts call_shared(LaneBuilder& b, std::string name, const Parts& arguments,
                  const SharedBody& body) {
  llvm::raw_string_ostream suffix(name);
  for (const llvm::Value* argument : arguments) suffix << ' ' << *argument->getType();
  // The instruction set decides how a mask is passed, so only callers with the same can share.
  if (b.GetInsertBlock()->getParent()->hasFnAttribute("target-features")) suffix << " reduced";
  llvm::Function* function = b.GetInsertBlock()->getModule()->getFunction(name);
  if (function == nullptr) function = define(b, name, arguments, body);
  llvm::Value* record = b.CreateCall(function, arguments);
  Parts results;
  for (unsigned k = 0; k < record->getType()->getStructNumElements(); ++k)
    results.push_back(b.CreateExtractValue(record, k));
  return results;
}

}  // namespace lanewise::codegen
