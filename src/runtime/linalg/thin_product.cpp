// The matrix is read once, in the order that it lies in. Its columns go in bands, each with sums of
// its own. Their number follows from the sizes alone, so the threads change no bit.
#include "runtime/linalg/thin_product.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/cpu/thread_pool.h"

#ifdef __x86_64__
#include <immintrin.h>

namespace lanewise::runtime::linalg {
namespace {

constexpr int kMaxVectors = 8;
/// The columns that one pass over the sums adds.
constexpr int kDepth = 8;
/// A smaller matrix is in a cache, where copying it costs little.
constexpr std::int64_t kMinBytes = 2 << 20;
constexpr std::int64_t kMinRows = 256;
/// The sums of a strip of rows stay in the second cache.
constexpr std::int64_t kStripRows = 2048;
constexpr std::int64_t kMinBandColumns = 512;
constexpr std::int64_t kMaxBands = 32;

[[gnu::target("avx2,fma")]] inline __m256 fused(float weight, __m256 x, __m256 sum) {
  return _mm256_fmadd_ps(_mm256_set1_ps(weight), x, sum);
}
[[gnu::target("avx2,fma")]] inline __m256d fused(double weight, __m256d x, __m256d sum) {
  return _mm256_fmadd_pd(_mm256_set1_pd(weight), x, sum);
}
[[gnu::target("avx2,fma")]] inline __m256 load(const float* at) { return _mm256_loadu_ps(at); }
[[gnu::target("avx2,fma")]] inline __m256d load(const double* at) { return _mm256_loadu_pd(at); }

template <typename T>
class ThinProduct final : public cpu::Job {
 public:
  explicit ThinProduct(const Product& product)
      : product_(product),
        bands_(std::clamp<std::int64_t>(product.a.cols / kMinBandColumns, 1, kMaxBands)),
        strips_((product.c.rows + kStripRows - 1) / kStripRows),
        block_(cpu::block_cache().acquire(bands_ * product.c.rows * product.c.cols * sizeof(T))) {}
  ThinProduct(const ThinProduct&) = delete;
  ThinProduct& operator=(const ThinProduct&) = delete;
  ~ThinProduct() { cpu::block_cache().recycle(block_); }

  void compute(int threads) const {
    cpu::run_in_parallel(*this, bands_ * strips_, threads);
    const Matrix& c = product_.c;
    const T alpha = read(product_.alpha.address());
    const T beta = read(product_.beta.address());
    for (std::int64_t col = 0; col < c.cols; ++col) {
      for (std::int64_t row = 0; row < c.rows; ++row) {
        T value = 0;
        for (std::int64_t band = 0; band < bands_; ++band) value += sums(band, col)[row];
        value *= alpha;
        if (product_.has_beta) value += beta * read(c.at(row, col));
        std::memcpy(c.at(row, col), &value, sizeof value);
      }
    }
  }

  [[nodiscard]] bool run(std::uint64_t index) const noexcept override {
    const std::int64_t band = static_cast<std::int64_t>(index) / strips_;
    const std::int64_t top = static_cast<std::int64_t>(index) % strips_ * kStripRows;
    const std::int64_t rows = std::min(kStripRows, product_.c.rows - top);
    for (std::int64_t col = 0; col < product_.c.cols; ++col)
      std::fill_n(sums(band, col) + top, rows, 0);
    const std::int64_t end = product_.a.cols * (band + 1) / bands_;
    std::int64_t next = product_.a.cols * band / bands_;
    for (; next + kDepth <= end; next += kDepth) add<kDepth>(sums(band, 0) + top, top, rows, next);
    for (; next < end; ++next) add<1>(sums(band, 0) + top, top, rows, next);
    return true;
  }

 private:
  static T read(const void* address) {
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
  }

  [[nodiscard]] T* sums(std::int64_t band, std::int64_t col) const {
    return reinterpret_cast<T*>(block_.data) + (((band * product_.c.cols) + col) * product_.c.rows);
  }

  /// Adds a strip of `kColumns` columns, from `first` on, to the sums of every vector.
  template <int kColumns>
  [[gnu::target("avx2,fma")]] void add(T* to, std::int64_t top, std::int64_t rows,
                                       std::int64_t first) const {
    using Register = decltype(load(to));
    constexpr std::int64_t kLanes = sizeof(Register) / sizeof(T);
    const std::int64_t vectors = product_.c.cols;
    const std::int64_t height = product_.c.rows;
    const std::int64_t pitch = product_.a.col_stride;
    const T* from = reinterpret_cast<const T*>(product_.a.at(top, first));
    std::array<std::array<T, kColumns>, kMaxVectors> weights{};
    for (std::int64_t v = 0; v < vectors; ++v) {
      for (int k = 0; k < kColumns; ++k) weights[v][k] = read(product_.b.at(first + k, v));
    }
    std::int64_t row = 0;
    for (; row + kLanes <= rows; row += kLanes) {
      Register x[kColumns];  // NOLINT(*-avoid-c-arrays): a template would drop its alignment.
#pragma GCC unroll 8
      for (int k = 0; k < kColumns; ++k) {
        x[k] = load(from + (k * pitch) + row);
        __builtin_prefetch(from + ((k + kColumns) * pitch) + row, 0, 2);
      }
      for (std::int64_t v = 0; v < vectors; ++v) {
        Register sum = load(to + (v * height) + row);
#pragma GCC unroll 8
        for (int k = 0; k < kColumns; ++k) sum = fused(weights[v][k], x[k], sum);
        std::memcpy(to + (v * height) + row, &sum, sizeof sum);
      }
    }
    for (; row < rows; ++row) {
      for (std::int64_t v = 0; v < vectors; ++v) {
        for (int k = 0; k < kColumns; ++k)
          to[(v * height) + row] += weights[v][k] * from[(k * pitch) + row];
      }
    }
  }

  const Product& product_;
  std::int64_t bands_;
  std::int64_t strips_;
  Block block_;
};

}  // namespace

bool multiply_thin(const Product& product, int threads) {
  const Matrix& a = product.a;
  const bool is_thin = product.c.cols > 1 && product.c.cols <= kMaxVectors && a.rows >= kMinRows;
  if (!is_thin || a.parts != 1 || !a.column_pitch() || a.cols < kMinBandColumns ||
      a.rows * a.cols * a.scalar_bytes < kMinBytes || !__builtin_cpu_supports("avx2") ||
      !__builtin_cpu_supports("fma")) {
    return false;
  }
  if (a.scalar_bytes == sizeof(float)) {
    ThinProduct<float>(product).compute(threads);
  } else {
    ThinProduct<double>(product).compute(threads);
  }
  return true;
}

}  // namespace lanewise::runtime::linalg
#else
bool lanewise::runtime::linalg::multiply_thin(const Product&, int) { return false; }
#endif
