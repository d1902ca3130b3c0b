#include "cuda_sim/ptx/statement.h"

#include <algorithm>
#include <bit>

namespace cuda_sim::ptx {

Operand Argument::as(Type type) const {
  const uint64_t bits = operand.constant;
  if (kind == Kind::F64 && type == kF32) {
    return {.constant = std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(bits)))};
  }
  if (kind == Kind::F32 && type == kF64) {
    const double value = std::bit_cast<float>(static_cast<uint32_t>(bits));
    return {.constant = std::bit_cast<uint64_t>(value)};
  }
  if (kind == Kind::Integer && type == kPredicate) return {.constant = bits != 0};
  if (kind == Kind::Label) reject("unknown symbol '{}'", label);
  if (kind > Kind::Variable) reject("expected a register or a number");
  if (kind == Kind::Register && size < type.size()) {
    reject("a register of {} bytes is used for {}", size, type.size());
  }
  return operand;
}

std::optional<Type> parse_type(std::string_view name) {
  static const std::unordered_map<std::string_view, Type> kTypes = {
      {"b8", {Type::Bits, 8}},
      {"b16", {Type::Bits, 16}},
      {"b32", {Type::Bits, 32}},
      {"b64", {Type::Bits, 64}},
      {"b128", {Type::Bits, 128}},
      {"pred", kPredicate},
      {"u8", {Type::Unsigned, 8}},
      {"u16", {Type::Unsigned, 16}},
      {"u32", kU32},
      {"u64", kU64},
      {"s8", {Type::Signed, 8}},
      {"s16", {Type::Signed, 16}},
      {"s32", {Type::Signed, 32}},
      {"s64", {Type::Signed, 64}},
      {"f16", {Type::Float, 16}},
      {"bf16", {Type::BFloat, 16}},
      {"f32", kF32},
      {"f64", kF64},
      {"f16x2", {Type::Float, 16, 2}},
      {"bf16x2", {Type::BFloat, 16, 2}},
      {"f32x2", {Type::Float, 32, 2}},
      {"s16x2", {Type::Signed, 16, 2}},
      {"u16x2", {Type::Unsigned, 16, 2}},
  };
  const auto found = kTypes.find(name);
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

Statement::Statement(std::string_view word, std::vector<Argument> arguments, Function& owner,
                     int target)
    : opcode(word.substr(0, word.find('.'))),
      function(owner),
      word_(word),
      arguments_(std::move(arguments)),
      target_(target) {
  for (word.remove_prefix(opcode.size()); !word.empty();) {
    modifiers_.push_back(word.substr(1, word.find('.', 1) - 1));
    word.remove_prefix(modifiers_.back().size() + 1);
  }
}

bool Statement::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<uint8_t> Statement::take_any(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view& modifier : modifiers) {
    if (take(modifier)) return &modifier - modifiers.begin();
  }
  return std::nullopt;
}

uint8_t Statement::take_one(std::initializer_list<std::string_view> modifiers) {
  const std::optional<uint8_t> position = take_any(modifiers);
  require(position.has_value());
  return *position;
}

Type Statement::take_type() {
  for (const std::string_view modifier : modifiers_) {
    if (const std::optional<Type> type = parse_type(modifier)) {
      take(modifier);
      return *type;
    }
  }
  reject("'{}' lacks a known type", word_);
}

bool Statement::is_float() const {
  for (const std::string_view modifier : modifiers_) {
    if (const std::optional<Type> type = parse_type(modifier)) return type->is_float();
  }
  return false;
}

void Statement::require(bool condition) const {
  if (!condition) reject("unknown form of instruction: '{}'", word_);
}

void Statement::require_target(int sm) const {
  if (target_ < sm) reject("'{}' requires .target sm_{} or higher", word_, sm);
}

const Argument& Statement::peek(size_t ahead) const {
  if (next_argument_ + ahead >= arguments_.size()) reject("'{}' lacks an operand", word_);
  return arguments_[next_argument_ + ahead];
}

const Argument& Statement::operand() {
  const Argument& argument = peek();
  ++next_argument_;
  return argument;
}

void Statement::result(unsigned count) {
  const auto bind = [&](const Argument& argument) {
    if (argument.kind == Argument::Kind::Label) reject("unknown symbol '{}'", argument.label);
    require(argument.kind == Argument::Kind::Register && results_ < instruction.out.size());
    instruction.out[results_++] = argument.operand.reg;
  };
  const Argument& argument = operand();
  require((argument.kind == Argument::Kind::List ? argument.elements.size() : 1) == count);
  if (argument.elements.empty()) bind(argument);
  std::ranges::for_each(argument.elements, bind);
}

void Statement::input(Type type, unsigned count) {
  const Argument& argument = operand();
  const bool is_list = argument.kind == Argument::Kind::List;
  require((is_list ? argument.elements.size() : 1) == count);
  require(inputs_ + count <= instruction.in.size());
  for (unsigned i = 0; i < count; ++i) {
    instruction.in[inputs_++] = (is_list ? argument.elements[i] : argument).as(type);
  }
}

void Statement::address() {
  const Argument& argument = operand();
  require(argument.kind == Argument::Kind::Address);
  instruction.in[inputs_++] = argument.operand;
}

void Statement::define(Handler handler, std::initializer_list<Type> inputs) {
  instruction.run = handler;
  result();
  for (const Type type : inputs) input(type);
}

void Statement::finish() const {
  if (!modifiers_.empty()) reject("unknown modifier '.{}' in '{}'", modifiers_[0], word_);
  if (has_operand()) reject("'{}' has too many operands", word_);
  require(instruction.run != nullptr);
}

void decode(Statement& statement) {
  static const Decoders kForFloats = float_decoders();
  static const Decoders kForAll = [] {
    Decoders all;
    for (const auto family : {integer_decoders, bit_decoders, convert_decoders, memory_decoders,
                              control_decoders, warp_decoders}) {
      all.merge(family());
    }
    return all;
  }();
  const bool for_floats = kForFloats.contains(statement.opcode) && statement.is_float();
  const Decoders& decoders = for_floats ? kForFloats : kForAll;
  const auto found = decoders.find(statement.opcode);
  if (found == decoders.end()) reject("unknown instruction '{}'", statement.opcode);
  found->second(statement);
  statement.finish();
}

}  // namespace cuda_sim::ptx
