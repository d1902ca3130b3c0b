#include "runtime/cpu/private_copies.h"

#include <algorithm>
#include <array>
#include <bit>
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

/// An atomic costs about as much as filling and merging this many scalars.
constexpr double kScalarsPerAtomic = 4;
/// For all the copies of one array.
constexpr double kMaxBytes = 1 << 30;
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

}  // namespace

/// Merges all the copies of one array, a stretch of it in each piece.
class PrivateCopies::Merge final : public Job {
 public:
  Merge(const Share& owner, const std::list<Share>& shares) : owner_(owner), shares_(shares) {}

  [[nodiscard]] bool run(std::uint64_t index) const noexcept override {
    const std::int64_t first = static_cast<std::int64_t>(index) * kPieceScalars;
    const std::int64_t count = std::min(kPieceScalars, owner_.count - first);
    for (const Share& share : shares_) {
      if (share.claim != owner_.claim || !share.copy) continue;
      with_type(share.claim->update.dtype, [&]<typename T>(T) {
        merge_scalars(share.claim->update, reinterpret_cast<T*>(share.target) + first,
                      reinterpret_cast<const T*>(share.copy.get()) + first, count);
      });
    }
    return true;
  }

 private:
  const Share& owner_;
  const std::list<Share>& shares_;
};

void* PrivateCopies::claim(const abi::Claim& claim, void* array, std::int64_t low,
                           std::int64_t high) {
  if (const auto own = pools_.claim(claim, array, high)) return *own;
  const std::int64_t size = byte_size(claim.update.dtype);
  const std::int64_t count = high - low;
  const double copied = static_cast<double>(count) * threads_;
  if (copied > kScalarsPerAtomic * iterations_ * claim.scalars ||
      copied * static_cast<double>(size) > kMaxBytes) {
    return nullptr;
  }
  const auto address_for = [&](const Share& share) {
    if (!share.copy) return array;
    return std::bit_cast<void*>(std::bit_cast<std::intptr_t>(share.copy.get()) - (low * size));
  };

  std::unique_lock lock(mutex_);
  bool is_taken = false;
  for (const Share& share : shares_) {
    if (share.claim != &claim) continue;
    if (share.thread == std::this_thread::get_id()) return address_for(share);
    is_taken = true;
  }
  const Share& share = shares_.emplace_back(
      Share{std::this_thread::get_id(), &claim, static_cast<std::byte*>(array) + (low * size),
            count, is_taken ? std::make_unique_for_overwrite<std::byte[]>(count * size) : nullptr});
  lock.unlock();
  if (is_taken) {
    with_type(claim.update.dtype, [&]<typename T>(T) {
      BlankRun<T>(claim.update).fill(reinterpret_cast<T*>(share.copy.get()), count);
    });
  }
  return address_for(share);
}

void PrivateCopies::merge() noexcept {
  pools_.merge();
  for (const Share& share : shares_) {
    if (share.copy) continue;
    run_in_parallel(Merge(share, shares_), (share.count + kPieceScalars - 1) / kPieceScalars,
                    threads_);
  }
}

}  // namespace lanewise::runtime::cpu
