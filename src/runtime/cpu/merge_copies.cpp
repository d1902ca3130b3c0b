#include "runtime/cpu/merge_copies.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <type_traits>

#include "ir/scalar.h"
#include "runtime/cpu/thread_pool.h"
#include "support/assert.h"

namespace lanewise::runtime::cpu {
namespace {

using ir::DType;
using ir::Opcode;

/// What one thread merges at a time.
constexpr std::int64_t kPieceScalars = 1 << 14;

/// Calls `visit` with a number of the C++ type for `dtype`.
template <typename Visitor>
void with_type(DType dtype, const Visitor& visit) {
  // clang-format off
  switch (dtype) {
    case DType::I8: return visit(std::int8_t{});
    case DType::I16: return visit(std::int16_t{});
    case DType::I32: return visit(std::int32_t{});
    case DType::I64: return visit(std::int64_t{});
    case DType::U8: return visit(std::uint8_t{});
    case DType::U16: return visit(std::uint16_t{});
    case DType::U32: return visit(std::uint32_t{});
    case DType::U64: return visit(std::uint64_t{});
    case DType::F32: return visit(float{});
    case DType::F64: return visit(double{});
    default: LW_UNREACHABLE("an array of this dtype cannot be claimed");
  }
  // clang-format on
}

template <typename T>
T identity_for(abi::Reduction update) {
  T identity{};
  ir::identity_of(update.combiner, update.dtype).store(&identity);
  return identity;
}

/// Copies are filled, and found to be untouched, a run at a time. Particles often reach only a
/// small part of their grid.
template <typename T>
struct BlankRun {
  static constexpr std::int64_t kLength = 256 / sizeof(T);

  explicit BlankRun(abi::Reduction update) { scalars.fill(identity_for<T>(update)); }

  void fill(T* copy, std::int64_t count) const {
    const std::int64_t whole = count - (count % kLength);
    for (std::int64_t k = 0; k < whole; k += kLength) std::ranges::copy(scalars, copy + k);
    std::copy_n(scalars.begin(), count - whole, copy + whole);
  }

  [[nodiscard]] bool matches(const T* copy, std::int64_t count) const {
    return std::memcmp(copy, scalars.data(), count * sizeof(T)) == 0;
  }

  std::array<T, kLength> scalars{};
};

template <typename T>
void merge_scalars(abi::Reduction update, T* target, const T* copy, std::int64_t count) {
  constexpr bool kIsFloat = std::is_floating_point_v<T>;
  using Wrapping = std::conditional_t<kIsFloat, T, Word>;
  const auto combine_with = [&, blank = BlankRun<T>(update)](auto combine) {
    for (std::int64_t first = 0; first < count; first += blank.kLength) {
      const std::int64_t end = std::min(first + blank.kLength, count);
      if (blank.matches(copy + first, end - first)) continue;
      for (std::int64_t k = first; k < end; ++k) {
        if (!blank.matches(copy + k, 1)) target[k] = static_cast<T>(combine(target[k], copy[k]));
      }
    }
  };
  if (update.combiner == Opcode::Add) return combine_with(std::plus<Wrapping>());
  if (update.combiner == Opcode::Mul) return combine_with(std::multiplies<Wrapping>());
  if constexpr (kIsFloat) {
    combine_with([&](T a, T b) {
      const auto load = [&](const T& x) { return ir::Scalar::load(update.dtype, &x); };
      ir::combine(update.combiner, load(a), load(b)).store(&a);
      return a;
    });
  } else {
    if (update.combiner == Opcode::Min) return combine_with(std::ranges::min);
    if (update.combiner == Opcode::Max) return combine_with(std::ranges::max);
    if (update.combiner == Opcode::And) return combine_with(std::bit_and<Wrapping>());
    if (update.combiner == Opcode::Or) return combine_with(std::bit_or<Wrapping>());
    combine_with(std::bit_xor<Wrapping>());
  }
}

/// Each piece is a stretch of the array, in all the copies.
class Merge final : public Job {
 public:
  Merge(abi::Reduction update, std::byte* target, std::span<const std::byte* const> copies,
        std::int64_t count)
      : update_(update), target_(target), copies_(copies), count_(count) {}

  [[nodiscard]] bool run(std::uint64_t index) const noexcept override {
    const std::int64_t first = static_cast<std::int64_t>(index) * kPieceScalars;
    const std::int64_t count = std::min(kPieceScalars, count_ - first);
    for (const std::byte* copy : copies_) {
      with_type(update_.dtype, [&]<typename T>(T) {
        merge_scalars(update_, reinterpret_cast<T*>(target_) + first,
                      reinterpret_cast<const T*>(copy) + first, count);
      });
    }
    return true;
  }

 private:
  abi::Reduction update_;
  std::byte* target_;
  std::span<const std::byte* const> copies_;
  std::int64_t count_;
};

}  // namespace

void fill_with_identity(abi::Reduction update, std::byte* copy, std::int64_t count) {
  with_type(update.dtype,
            [&]<typename T>(T) { BlankRun<T>(update).fill(reinterpret_cast<T*>(copy), count); });
}

void merge_copies(abi::Reduction update, std::byte* target,
                  std::span<const std::byte* const> copies, std::int64_t count,
                  int threads) noexcept {
  run_in_parallel(Merge(update, target, copies, count), (count + kPieceScalars - 1) / kPieceScalars,
                  threads);
}

}  // namespace lanewise::runtime::cpu
