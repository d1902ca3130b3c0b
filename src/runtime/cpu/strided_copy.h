#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace lanewise::runtime {

/// Strides count bytes.
struct CopyAxis {
  std::int64_t extent;
  std::int64_t to_stride;
  std::int64_t from_stride;
};

namespace cpu {

/// Copies between two places that do not overlap, and touches no gap between strides. There must be
/// an axis, and the innermost comes first. A large copy is shared among `threads`.
void copy_strided(std::byte* to, const std::byte* from, std::span<const CopyAxis> axes,
                  std::int64_t scalar_bytes, int threads);

}  // namespace cpu
}  // namespace lanewise::runtime
