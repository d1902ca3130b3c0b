#include "passes/vectorize/vectorize.h"

#include "passes/vectorize/widener.h"

namespace lanewise::passes {

void vectorize(ir::Function& function) {
  if (contains(function.body(), ir::Opcode::Parallel)) ir::rewrite_with<Widener>(function);
}

}  // namespace lanewise::passes
