#pragma once

#include <cstddef>
#include <unordered_set>
#include <vector>

#include "ir/builder.h"
#include "passes/simplify/ranges.h"

namespace lanewise::passes {

/// Builds pure ops in their simplest form, and builds nothing twice.
class Folder {
 public:
  Folder(ir::Builder& builder, bool has_huge_arrays) : ranges(has_huge_arrays), b_(builder) {}

  /// Forgets, when it ends, the ops and ranges of a region.
  class Scope {
   public:
    explicit Scope(Folder& folder)
        : folder_(folder), ops_(folder.history_.size()), ranges_(folder.ranges.mark()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Folder& folder_;
    std::size_t ops_;
    std::size_t ranges_;
  };

  Ranges ranges;

  /// A value equal to what the op would give.
  ir::Value* build(ir::Opcode code, ir::Values operands, const ir::Type& type,
                   const ir::Attributes& attributes = {});
  /// For an elementwise op whose type follows from its operands.
  ir::Value* apply(ir::Opcode code, ir::Values operands);
  /// `value` in each lane of `type`.
  ir::Value* constant(const ir::Type& type, ir::Scalar value);
  /// `value`, or the constant that it is known to be here.
  ir::Value* resolve(ir::Value* value);

 private:
  struct Hash {
    std::size_t operator()(const ir::Op* op) const;
  };
  struct Equal {
    bool operator()(const ir::Op* a, const ir::Op* b) const;
  };

  ir::Value* fold(const ir::Op& op, const ir::Type& type);
  ir::Value* fold_elementwise(const ir::Op& op, const ir::Type& type);

  ir::Builder& b_;
  std::unordered_set<const ir::Op*, Hash, Equal> available_;
  std::vector<const ir::Op*> history_;
};

}  // namespace lanewise::passes
