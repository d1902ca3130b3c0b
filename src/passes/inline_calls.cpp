#include "passes/inline_calls.h"

#include "ir/rewriter.h"

namespace lanewise::passes {
namespace {

using namespace ir;

class Inliner : public Rewriter {
 public:
  Inliner(const Function& source, Builder& builder, const Module& module)
      : Rewriter(source, builder), module_(module) {}

 private:
  void rewrite(const Op& op) override {
    if (op.code != Opcode::Call) return Rewriter::rewrite(op);
    const Function& callee = module_[op.attributes.immediate];
    Inliner inner(callee, b, module_);
    inner.replace(callee.parameters(), map(op.operands));
    replace(op.results, inner.splice(callee.body()));
  }

  const Module& module_;
};

}  // namespace

void inline_calls(Module& module) {
  rewrite_with<Inliner>(module.entry(), module);
  module.functions.resize(1);
}

}  // namespace lanewise::passes
