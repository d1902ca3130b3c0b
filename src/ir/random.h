#pragma once

#include <cstdint>

namespace lanewise::ir {

/// The stream behind the `random` op: a keyed hash of a counter, in 32-bit arithmetic so that it
/// fills SIMD lanes. `U32` is `std::uint32_t` in the interpreter and `Expr` in compiled code.
///
/// Serial code draws from the stream of the launch key. An iteration of a parallel loop draws from
/// that stream as it first was, forked by the number of parallel loops begun so far and then by
/// each index (an i64 gives its low half, then its high half).
template <typename U32>
struct RandomStream {
  U32 counter;
  U32 key;

  /// Chris Wellons's "lowbias32", a bijection.
  static U32 mix(U32 x) {
    x = (x ^ (x >> 16U)) * 0x7FEB352DU;
    x = (x ^ (x >> 15U)) * 0x846CA68BU;
    return x ^ (x >> 16U);
  }

  [[nodiscard]] RandomStream fork(U32 salt) const {
    const U32 forked = mix(counter + salt);
    return {forked, mix(key ^ forked)};
  }

  U32 next() {
    counter = counter + 0x9E3779B9U;
    return mix(mix(counter) + key);
  }
};

}  // namespace lanewise::ir
