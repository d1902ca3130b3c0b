#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "ir/ir.h"

namespace lanewise::frontend::numpy {

/// Numbers that follow from a call's scalars, extents and strides alone, in a form that the call
/// path evaluates in a few nanoseconds each.
class Formula {
 public:
  /// Adds what `value` needs, and returns its position among the results of `evaluate`.
  int add(const ir::Value* value, const ir::Function& function);

  /// Fills `results` from an argument block. Returns false if an i64
  /// overflows, because proofs take integers to be unbounded.
  bool evaluate(const Word* block, Word* results) const;

  [[nodiscard]] std::size_t size() const { return steps_.size(); }

 private:
  struct Step {
    ir::Opcode code;  ///< `Load` reads the word of the block that `word` numbers.
    ir::DType dtype;
    bool is_i64;  ///< Of the first operand.
    std::array<int, 3> operands;
    int operand_count;
    Word word;
  };

  [[nodiscard]] Word evaluate_in_general(const Step& step, const Word* results) const;

  std::vector<Step> steps_;
  std::unordered_map<const ir::Value*, int> positions_;
};

}  // namespace lanewise::frontend::numpy
