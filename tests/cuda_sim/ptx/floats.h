// Floating-point formats as bits, for the instructions that the host has no equal of.

#pragma once

#include <cmath>
#include <cstdint>

#include "cuda_sim/ptx/program.h"

namespace cuda_sim::ptx {

/// The value of the lowest lane of `bits`. With `ftz`, a subnormal counts as zero.
double decode_float(uint64_t bits, Type type, bool ftz = false);

/// One lane of `type`, rounded once. A long double holds every source exactly, integers included.
uint64_t encode_float(long double value, Type type, Rounding rounding = Rounding::Nearest);

/// As above, and with the mode's .ftz, .sat and .relu.
uint64_t encode_result(long double value, const Mode& mode);

double smallest_normal(Type type);

template <class T>
T round_to_integer(T value, Rounding rounding) {
  switch (rounding) {
    case Rounding::Nearest:
      return std::rint(value);
    case Rounding::Zero:
      return std::trunc(value);
    case Rounding::Down:
      return std::floor(value);
    case Rounding::Up:
      break;
  }
  return std::ceil(value);
}

}  // namespace cuda_sim::ptx
