#include "codegen/emit_arithmetic.h"

#include <llvm/IR/Module.h>

#include <string>

#include "codegen/emit_cast.h"
#include "codegen/shared_code.h"
#include "support/assert.h"

namespace lanewise::codegen {
namespace {

using ir::DType;
using ir::Opcode;
using llvm::Value;
using Operands = llvm::ArrayRef<Value*>;
using enum ir::Opcode;
namespace intrinsic = llvm::Intrinsic;

Value* compare(LaneBuilder& b, Opcode code, DType dtype, Value* x, Value* y) {
  using P = llvm::CmpInst;
  const auto pick = [&](P::Predicate real, P::Predicate with_sign, P::Predicate natural) {
    if (is_float(dtype)) return b.CreateFCmp(real, x, y);
    return b.CreateICmp(is_signed_integer(dtype) ? with_sign : natural, x, y);
  };
  // clang-format off
  switch (code) {
    case Eq: return pick(P::FCMP_OEQ, P::ICMP_EQ, P::ICMP_EQ);
    case Ne: return pick(P::FCMP_UNE, P::ICMP_NE, P::ICMP_NE);
    case Lt: return pick(P::FCMP_OLT, P::ICMP_SLT, P::ICMP_ULT);
    case Le: return pick(P::FCMP_OLE, P::ICMP_SLE, P::ICMP_ULE);
    case Gt: return pick(P::FCMP_OGT, P::ICMP_SGT, P::ICMP_UGT);
    default: return pick(P::FCMP_OGE, P::ICMP_SGE, P::ICMP_UGE);
  }
  // clang-format on
}

/// Calls the C library, in a loop over the lanes if there are any.
Value* call_library(LaneBuilder& b, std::string name, Operands in) {
  llvm::Type* scalar = in[0]->getType()->getScalarType();
  if (scalar->isFloatTy()) name += 'f';
  const llvm::FunctionCallee callee = b.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(scalar, std::vector(in.size(), scalar), false));
  if (LaneBuilder::lanes_of(in[0]) == 1) return b.CreateCall(callee, in);
  const auto for_each_lane = [&](LaneBuilder& inner, const Parts& operands) {
    Parts spilled;
    for (Value* operand : operands) spilled.push_back(inner.spill(operand));
    Value* every_lane = inner.getInt64(~std::uint64_t{0} >> (64 - LaneBuilder::lanes_of(in[0])));
    inner.for_each_lane(every_lane, [&](Value* lane) {
      Parts arguments;
      for (Value* memory : spilled) arguments.push_back(inner.load_at(scalar, memory, lane));
      inner.store_at(inner.CreateCall(callee, arguments), spilled[0], lane);
    });
    return Parts{inner.load_at(in[0]->getType(), spilled[0], inner.getInt64(0))};
  };
  return call_shared(b, name, Parts(in.begin(), in.end()), for_each_lane)[0];
}

/// The plain comparison is one instruction, and gives `y` if either is NaN.
Value* float_extreme(LaneBuilder& b, Opcode code, Value* x, Value* y) {
  const bool wants_least = code == Min || code == Minimum;
  Value* plain = b.CreateSelect(wants_least ? b.CreateFCmpOLT(x, y) : b.CreateFCmpOGT(x, y), x, y);
  Value* suspect = code == Min || code == Max ? y : x;
  return b.CreateSelect(b.CreateFCmpUNO(suspect, suspect), x, plain);
}

Value* float_arithmetic(LaneBuilder& b, Opcode code, Operands in) {
  Value* x = in.front();
  Value* y = in.back();
  const auto unary = [&](intrinsic::ID id) { return b.CreateUnaryIntrinsic(id, x); };
  // clang-format off
  switch (code) {
    case Add: return b.CreateFAdd(x, y);
    case Sub: return b.CreateFSub(x, y);
    case Mul: return b.CreateFMul(x, y);
    case Div: return b.CreateFDiv(x, y);
    case Rem: return call_library(b, "fmod", in);
    case Min: case Max: case Minimum: case Maximum: return float_extreme(b, code, x, y);
    case Neg: return b.CreateFNeg(x);
    case Abs: return unary(intrinsic::fabs);
    case Fma: return b.CreateIntrinsic(intrinsic::fma, {x->getType()}, in);
    case Floor: return unary(intrinsic::floor);
    case Ceil: return unary(intrinsic::ceil);
    case Round: return unary(intrinsic::round);
    case Rint: return unary(intrinsic::roundeven);
    case Trunc: return unary(intrinsic::trunc);
    case CopySign: return b.CreateCopySign(x, y);
    case Sqrt: return unary(intrinsic::sqrt);
    case Rsqrt: return b.CreateFDiv(llvm::ConstantFP::get(x->getType(), 1), unary(intrinsic::sqrt));
    default: break;
  }
  // clang-format on
  LW_ASSERT(is_elementary(code), "a float op was not lowered");
  return call_library(b, std::string(spelling(code)), in);
}

Value* divide(LaneBuilder& b, Opcode code, bool is_signed, Value* x, Value* y) {
  llvm::Type* type = x->getType();
  Value* zero = llvm::Constant::getNullValue(type);
  Value* by_zero = b.CreateICmpEQ(y, zero);
  Value* negates = is_signed ? b.CreateICmpEQ(y, llvm::Constant::getAllOnesValue(type)) : by_zero;
  Value* divisor = b.CreateSelect(b.CreateOr(by_zero, negates), llvm::ConstantInt::get(type, 1), y);
  Value* quotient = nullptr;
  if (type->isVectorTy() && type->getScalarSizeInBits() <= 32 && !llvm::isa<llvm::Constant>(y)) {
    // Lanes have no integer division, but f64 has the bits to do it exactly.
    llvm::Type* real = type->getWithNewType(b.getDoubleTy());
    const auto convert = [&](Value* v) {
      return is_signed ? b.CreateSIToFP(v, real) : b.CreateUIToFP(v, real);
    };
    Value* dividend = convert(x);
    Value* exact = b.CreateFDiv(dividend, convert(divisor));
    quotient = is_signed ? b.CreateFPToSI(exact, type) : b.CreateFPToUI(exact, type);
  } else {
    quotient = is_signed ? b.CreateSDiv(x, divisor) : b.CreateUDiv(x, divisor);
  }
  if (code == Rem) return b.CreateSub(x, b.CreateMul(quotient, divisor));
  return b.CreateSelect(by_zero, zero, b.CreateSelect(negates, b.CreateNeg(x), quotient));
}

/// A count of 64 bits as one that fits in 32, and is too large just as often.
Value* narrow_count(LaneBuilder& b, Value* count) {
  Value* high = b.CreateTrunc(b.CreateLShr(count, 32), b.getInt32Ty());
  Value* excess = b.CreateSelect(b.CreateIsNull(high), b.getInt32(0), b.getInt32(64));
  return b.CreateZExt(b.CreateOr(b.CreateTrunc(count, b.getInt32Ty()), excess), b.getInt64Ty());
}

Value* shift(LaneBuilder& b, Opcode code, bool is_signed, Value* x, Value* count) {
  llvm::Type* type = x->getType();
  // LLVM 22 turns what follows into PTX's own clamping shift, which sees only 32 bits of the count.
  if (b.machine.target.is_gpu && type->isIntegerTy(64)) count = narrow_count(b, count);
  Value* most = llvm::ConstantInt::get(type, type->getScalarSizeInBits() - 1);
  Value* fits = b.CreateICmpULE(count, most);
  if (code == Shr && is_signed) return b.CreateAShr(x, b.CreateSelect(fits, count, most));
  Value* shifted = code == Shl ? b.CreateShl(x, count) : b.CreateLShr(x, count);
  return b.CreateSelect(fits, shifted, llvm::Constant::getNullValue(type));
}

Value* integer_arithmetic(LaneBuilder& b, Opcode code, bool is_signed, Value* x, Value* y) {
  // clang-format off
  switch (code) {
    case Add: return b.CreateAdd(x, y);
    case Sub: return b.CreateSub(x, y);
    case Mul: return b.CreateMul(x, y);
    case TruncDiv: case Rem: return divide(b, code, is_signed, x, y);
    case Min: return b.CreateBinaryIntrinsic(is_signed ? intrinsic::smin : intrinsic::umin, x, y);
    case Max: return b.CreateBinaryIntrinsic(is_signed ? intrinsic::smax : intrinsic::umax, x, y);
    case Neg: return b.CreateNeg(x);
    case Abs: return is_signed ? b.CreateBinaryIntrinsic(intrinsic::abs, x, b.getFalse()) : x;
    case And: return b.CreateAnd(x, y);
    case Or: return b.CreateOr(x, y);
    case Xor: return b.CreateXor(x, y);
    case Not: return b.CreateNot(x);
    case Shl: case Shr: return shift(b, code, is_signed, x, y);
    case Popcount: return b.CreateUnaryIntrinsic(intrinsic::ctpop, x);
    case Clz: return b.CreateBinaryIntrinsic(intrinsic::ctlz, x, b.getFalse());
    default: LW_UNREACHABLE("an integer op was not lowered");
  }
  // clang-format on
}

}  // namespace

Value* emit_arithmetic(LaneBuilder& b, Opcode code, DType dtype, Operands operands) {
  const bool compares = rule_of(code) == ir::Rule::Compare;
  const bool is_logic = code == And || code == Or || code == Xor || code == Not;
  if (is_half(dtype) || (dtype == DType::U1 && !is_logic)) {
    Parts widened;
    for (Value* x : operands)
      widened.push_back(is_half(dtype) ? emit_cast(b, x, dtype, DType::F32) : b.to_bits(x));
    if (dtype == DType::U1) {
      return b.from_bits(compares
                             ? compare(b, code, dtype, widened[0], widened[1])
                             : integer_arithmetic(b, code, false, widened.front(), widened.back()));
    }
    Value* result = emit_arithmetic(b, code, DType::F32, widened);
    return compares ? result : emit_cast(b, result, DType::F32, dtype);
  }
  if (compares) return b.from_bits(compare(b, code, dtype, operands[0], operands[1]));
  if (is_float(dtype)) return float_arithmetic(b, code, operands);
  return integer_arithmetic(b, code, is_signed_integer(dtype), operands.front(), operands.back());
}

}  // namespace lanewise::codegen
