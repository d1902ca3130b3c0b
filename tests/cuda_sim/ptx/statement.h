// One instruction between the parser and the decoder of its opcode. A decoder takes the modifiers
// and operands that it understands, and whatever it leaves is an error.

#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cuda_sim/ptx/lexer.h"
#include "cuda_sim/ptx/program.h"

namespace cuda_sim::ptx {

/// An operand as it is written.
struct Argument {
  enum class Kind : uint8_t { Register, Integer, F32, F64, Variable, Label, Address, List, Pair };

  Kind kind = Kind::Integer;
  Operand operand;
  uint32_t size = 0;  ///< Of a variable or register, in bytes.
  std::string_view label;
  std::vector<Argument> elements;

  /// A number or register as a value of `type`.
  Operand as(Type type) const;
};

std::optional<Type> parse_type(std::string_view name);

class Statement {
 public:
  Statement(std::string_view word, std::vector<Argument> arguments, Function& owner, int target);

  bool take(std::string_view modifier);
  /// Takes one of `modifiers` and returns its position among them.
  std::optional<uint8_t> take_any(std::initializer_list<std::string_view> modifiers);
  uint8_t take_one(std::initializer_list<std::string_view> modifiers);
  Type take_type();
  /// Whether the first type, which is not taken, is a floating-point one.
  bool is_float() const;
  void require(bool condition) const;
  void require_target(int sm) const;

  bool has_operand() const { return next_argument_ < arguments_.size(); }
  const Argument& peek(size_t ahead = 0) const;
  const Argument& operand();
  /// Binds the next operand to the next results: a register, `p|q`, or `count` in braces.
  void result(unsigned count = 1);
  /// Binds the next operand to the next inputs: a value, or `count` in braces.
  void input(Type type, unsigned count = 1);
  void address();
  /// Binds one result and these inputs, and sets the handler.
  void define(Handler handler, std::initializer_list<Type> inputs);
  void finish() const;

  std::string_view opcode;
  Function& function;
  Instruction instruction;
  Mode& mode = instruction.mode;
  /// Where a branch goes. The parser resolves it.
  std::string_view label;

 private:
  std::string_view word_;
  std::vector<std::string_view> modifiers_;
  std::vector<Argument> arguments_;
  int target_;
  size_t next_argument_ = 0;
  size_t results_ = 0;
  size_t inputs_ = 0;
};

using Decoder = void (*)(Statement&);
using Decoders = std::unordered_map<std::string_view, Decoder>;

Decoders integer_decoders();
/// For statements whose first type is a floating-point one. These are tried first.
Decoders float_decoders();
Decoders bit_decoders();
Decoders convert_decoders();
Decoders memory_decoders();
Decoders control_decoders();
Decoders warp_decoders();

/// Fills in `statement.instruction`.
void decode(Statement& statement);

}  // namespace cuda_sim::ptx
