#include "passes/loops/row_prefetches.h"

#include <cstdint>
#include <optional>

namespace lanewise::passes {
namespace {

using namespace ir;

/// An access under more branches than this is taken to be rare.
constexpr int kMaxBranches = 3;
/// Shorter rows share their cache lines.
constexpr std::int64_t kMinRowBytes = 64;

/// The distance between rows, if the term picks one by the loop's index.
const Value* row_stride(const Value* term, const Op& loop) {
  const Op* product = term->defined_by(Opcode::Mul);
  if (product == nullptr || loop.code != Opcode::For) return nullptr;
  for (const int k : {0, 1}) {
    const Op* cast = product->operands[k]->defined_by(Opcode::Cast);
    const Value* stride = product->operands[1 - k];
    if (cast != nullptr && cast->operands[0] == loop.regions[0]->arguments[0] &&
        !is_defined_inside(*stride, loop)) {
      return stride;
    }
  }
  return nullptr;
}

bool is_rare(const Op& access, const Op& loop) {
  int branches = 0;
  for (const Op* outer = access.parent->parent; outer != &loop; outer = outer->parent->parent) {
    if (outer->code == Opcode::If) ++branches;
  }
  return branches > kMaxBranches;
}

}  // namespace

const Value* RowPrefetches::add(const Op& access, const Value* term) {
  const Value* array = access.operands[0];
  const Value* stride = row_stride(term, loop_);
  if (stride == nullptr || is_rare(access, loop_)) return nullptr;
  const std::optional<std::int64_t> length = stride->constant_int();
  if (length && *length * byte_size(array->dtype()) < kMinRowBytes) return nullptr;
  return fetched_.insert(array).second ? stride : nullptr;
}

}  // namespace lanewise::passes
