#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "ir/dtype.h"
#include "ir/opcode.h"
#include "support/word.h"

namespace lanewise::ir {

/// One number of any dtype.
struct Scalar {
  DType dtype = DType::I32;
  Word bits = 0;

  /// These convert as the `cast` op does.
  static Scalar from_int(DType dtype, std::int64_t value);
  static Scalar from_uint(DType dtype, std::uint64_t value);
  static Scalar from_float(DType dtype, double value);
  /// Reads `byte_size(dtype)` bytes.
  static Scalar load(DType dtype, const void* address);

  void store(void* address) const;
  /// Of an integer. A u64 above the range wraps.
  [[nodiscard]] std::int64_t as_int() const;
  /// Of any dtype.
  [[nodiscard]] double as_float() const;
  [[nodiscard]] Scalar cast(DType target) const;

  bool operator==(const Scalar&) const = default;
};

/// The shortest text that reads back as the same bits.
std::string to_string(Scalar value);

/// The meaning of every elementwise op, shared by the interpreter and the constant folder.
Scalar evaluate(Opcode code, DType result, std::span<const Scalar> operands);

/// `evaluate`, for a combiner.
Scalar combine(Opcode combiner, Scalar a, Scalar b);

/// The value that leaves any other unchanged under `combiner`.
Scalar identity_of(Opcode combiner, DType dtype);

}  // namespace lanewise::ir
