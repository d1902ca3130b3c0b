// A thread's copy of a claimed array starts as the combiner's identity, and is combined into the
// array when the task ends. Counts are of scalars.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/launch_abi.h"

namespace lanewise::runtime::cpu {

void fill_with_identity(abi::Reduction update, std::byte* copy, std::int64_t count);

/// A scalar that is the identity in every copy is not touched, so it does not matter what lies
/// between an array's elements.
void merge_copies(abi::Reduction update, std::byte* target,
                  std::span<const std::byte* const> copies, std::int64_t count,
                  int threads) noexcept;

}  // namespace lanewise::runtime::cpu
