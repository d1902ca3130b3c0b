#include "runtime/cpu/strided_copy.h"

#include <algorithm>
#include <cstring>

#include "runtime/cpu/thread_pool.h"

namespace lanewise::runtime::cpu {
namespace {

constexpr std::int64_t kPieceBytes = 1 << 17;

/// A size that the compiler knows makes `memcpy` a move or two. It is 0 for any other.
template <std::size_t kBytes>
void copy_row(std::byte* to, const std::byte* from, CopyAxis axis, std::size_t bytes) {
  for (std::int64_t k = 0; k < axis.extent; ++k) {
    std::memcpy(to + (k * axis.to_stride), from + (k * axis.from_stride),
                kBytes != 0 ? kBytes : bytes);
  }
}

auto row_copier(std::int64_t bytes) {
  // clang-format off
  switch (bytes) {
    case 1: return copy_row<1>;
    case 2: return copy_row<2>;
    case 4: return copy_row<4>;
    case 8: return copy_row<8>;
    case 12: return copy_row<12>;
    case 16: return copy_row<16>;
    default: return copy_row<0>;
  }
  // clang-format on
}

/// Moves items of one size. Each piece is a stretch of the outermost axis.
class Copy final : public Job {
 public:
  Copy(std::byte* to, const std::byte* from, std::span<const CopyAxis> axes, std::int64_t bytes)
      : to_(to), from_(from), axes_(axes), bytes_(bytes), copy_row_(row_copier(bytes)) {
    std::int64_t slice = bytes;
    for (const CopyAxis& axis : inner_axes()) slice *= axis.extent;
    step_ = std::max<std::int64_t>(kPieceBytes / slice, 1);
  }

  [[nodiscard]] std::uint64_t pieces() const { return (axes_.back().extent + step_ - 1) / step_; }

  [[nodiscard]] bool run(std::uint64_t index) const noexcept override {
    CopyAxis outer = axes_.back();
    const std::int64_t first = static_cast<std::int64_t>(index) * step_;
    outer.extent = std::min(step_, outer.extent - first);
    walk(to_ + (first * outer.to_stride), from_ + (first * outer.from_stride), outer, inner_axes());
    return true;
  }

 private:
  [[nodiscard]] std::span<const CopyAxis> inner_axes() const {
    return axes_.first(axes_.size() - 1);
  }

  void walk(std::byte* to, const std::byte* from, CopyAxis outer,
            std::span<const CopyAxis> inner) const {
    if (inner.empty()) return copy_row_(to, from, outer, bytes_);
    for (std::int64_t k = 0; k < outer.extent; ++k) {
      walk(to + (k * outer.to_stride), from + (k * outer.from_stride), inner.back(),
           inner.first(inner.size() - 1));
    }
  }

  std::byte* to_;
  const std::byte* from_;
  std::span<const CopyAxis> axes_;
  std::int64_t bytes_;
  decltype(&copy_row<0>) copy_row_;
  std::int64_t step_ = 1;
};

}  // namespace

void copy_strided(std::byte* to, const std::byte* from, std::span<const CopyAxis> axes,
                  std::int64_t scalar_bytes, int threads) {
  // Scalars that are adjacent on both sides, such as those of a vector, move as one item.
  const CopyAxis& inner = axes.front();
  const bool has_runs =
      axes.size() > 1 && inner.to_stride == scalar_bytes && inner.from_stride == scalar_bytes;
  const Copy copy(to, from, axes.subspan(has_runs ? 1 : 0),
                  scalar_bytes * (has_runs ? inner.extent : 1));
  run_in_parallel(copy, copy.pieces(), threads);
}

}  // namespace lanewise::runtime::cpu
