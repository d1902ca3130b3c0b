#include "codegen/emit_cast.h"

namespace lanewise::codegen {
namespace {

using ir::DType;
using llvm::Value;

Value* widen_half(LaneBuilder& b, Value* bits, DType from) {
  const int lanes = LaneBuilder::lanes_of(bits);
  llvm::Type* single = b.type_of(DType::F32, lanes);
  if (from == DType::F16)
    return b.CreateFPExt(b.CreateBitCast(bits, LaneBuilder::with_lanes(b.getHalfTy(), lanes)),
                         single);
  return b.CreateBitCast(b.CreateShl(b.CreateZExt(bits, b.type_of(DType::U32, lanes)), 16), single);
}

Value* round_to_bfloat(LaneBuilder& b, Value* single) {
  const int lanes = LaneBuilder::lanes_of(single);
  llvm::Type* word = b.type_of(DType::U32, lanes);
  Value* bits = b.CreateBitCast(single, word);
  Value* bias =
      b.CreateAdd(b.CreateAnd(b.CreateLShr(bits, 16), 1), llvm::ConstantInt::get(word, 0x7FFF));
  Value* rounded = b.CreateAdd(bits, bias);
  Value* quiet_nan = b.CreateOr(bits, 0x400000);
  Value* chosen = b.CreateSelect(b.CreateFCmpUNO(single, single), quiet_nan, rounded);
  return b.CreateTrunc(b.CreateLShr(chosen, 16), b.type_of(DType::BF16, lanes));
}

Value* narrow_to_half(LaneBuilder& b, Value* value, DType from, DType to) {
  if (from != DType::F64 || to == DType::BF16) value = emit_cast(b, value, from, DType::F32);
  if (to == DType::BF16) return round_to_bfloat(b, value);
  const int lanes = LaneBuilder::lanes_of(value);
  return b.CreateBitCast(b.CreateFPTrunc(value, LaneBuilder::with_lanes(b.getHalfTy(), lanes)),
                         b.type_of(to, lanes));
}

/// Goes through a signed type, which is what machines convert to, and then wraps.
Value* truncate_to_integer(LaneBuilder& b, Value* value, DType to) {
  const int lanes = LaneBuilder::lanes_of(value);
  llvm::Type* type = b.type_of(to, lanes);
  const bool needs_64 = bit_width(to) == 64 || to == DType::U32;
  Value* whole =
      b.CreateFreeze(b.CreateFPToSI(value, b.type_of(needs_64 ? DType::I64 : DType::I32, lanes)));
  if (to != DType::U64) return b.CreateTrunc(whole, type);
  Value* is_high = b.CreateFCmpOGE(value, llvm::ConstantFP::get(value->getType(), 0x1p63));
  return b.CreateSelect(is_high, b.CreateFreeze(b.CreateFPToUI(value, type)), whole);
}

}  // namespace

Value* emit_cast(LaneBuilder& b, Value* value, DType from, DType to) {
  if (from == to) return value;
  if (is_half(from)) return emit_cast(b, widen_half(b, value, from), DType::F32, to);
  if (is_half(to)) return narrow_to_half(b, value, from, to);
  if (to == DType::U1) {
    Value* zero = llvm::Constant::getNullValue(value->getType());
    return b.from_bits(is_float(from) ? b.CreateFCmpUNE(value, zero) : b.CreateICmpNE(value, zero));
  }
  llvm::Type* type = b.type_of(to, LaneBuilder::lanes_of(value));
  if (is_float(from))
    return is_float(to) ? b.CreateFPCast(value, type) : truncate_to_integer(b, value, to);
  if (from == DType::U1) value = b.to_bits(value);
  if (is_integer(to)) return b.CreateIntCast(value, type, is_signed_integer(from));
  return is_signed_integer(from) ? b.CreateSIToFP(value, type) : b.CreateUIToFP(value, type);
}

}  // namespace lanewise::codegen
