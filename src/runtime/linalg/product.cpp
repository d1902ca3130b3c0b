// The library's own threads would spin against ours after every call, so it is kept on one, and a
// large product is cut into tiles for our pool.
#include "runtime/linalg/product.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>

#include "runtime/cpu/thread_pool.h"
#include "runtime/linalg/blas.h"
#include "runtime/linalg/thin_product.h"

namespace lanewise::runtime::linalg {
namespace {

/// In multiplications of reals. Those of a matrix by a vector are slower, since each reads memory.
constexpr double kWorkPerThread = 1 << 17;
constexpr double kVectorWorkPerThread = 1 << 15;
/// No library uses threads for less.
constexpr double kUnthreadedWork = 4096;
/// Tiles start on multiples of this, so that only the last has ragged edges.
constexpr std::int64_t kTileUnit = 16;

/// A factor, whose rows or columns are dense.
struct Factor {
  explicit Factor(const Matrix& source)
      : is_transposed(!source.column_pitch() && source.transposed().column_pitch()),
        stored(is_transposed ? source.transposed() : source, Columns::Need::Values) {}

  [[nodiscard]] const std::byte* at(std::int64_t row, std::int64_t col) const {
    return is_transposed ? stored.matrix.at(col, row) : stored.matrix.at(row, col);
  }
  [[nodiscard]] const char* flag() const { return is_transposed ? "T" : "N"; }

  bool is_transposed;
  Columns stored;
};

struct Span {
  std::int64_t first;
  std::int64_t count;
};

Span share_of(std::int64_t length, std::int64_t index, std::int64_t shares) {
  const std::int64_t units = (length + kTileUnit - 1) / kTileUnit;
  const auto bound = [&](std::int64_t k) {
    return std::min(units * k / shares * kTileUnit, length);
  };
  return {bound(index), bound(index + 1) - bound(index)};
}

bool is_times_own_transpose(const Product& product) {
  const Matrix other = product.b.transposed();
  const Matrix& a = product.a;
  return !product.has_beta && a.data == other.data && a.rows == other.rows &&
         a.row_stride == other.row_stride && a.col_stride == other.col_stride &&
         a.part_stride == other.part_stride;
}

class Tiles final : public cpu::Job {
 public:
  Tiles(const Routines& routines, const Product& product, int threads)
      : routines_(routines),
        product_(product),
        c_(product.c, product.has_beta ? Columns::Need::Values : Columns::Need::Shape),
        a_(product.a),
        b_(product.b),
        is_symmetric_(product.c.cols > 1 && is_times_own_transpose(product)) {
    const auto rows = static_cast<double>(product.c.rows);
    const auto cols = static_cast<double>(product.c.cols);
    if (is_symmetric_) {
      // With k on a side, the triangle is k * k half tiles, of which each thread gets a few.
      down_ = across_ = threads == 1 ? 1 : std::lround(2 * std::ceil(std::sqrt(threads / 2.0)));
      return;
    }
    // The squarest tiles pack the least of the factors twice.
    const auto packing = [&](std::int64_t down) {
      return (cols * static_cast<double>(down)) + (rows * threads / static_cast<double>(down));
    };
    for (int down = 2; down <= threads; ++down) {
      if (threads % down == 0 && (cols == 1 || packing(down) < packing(down_))) down_ = down;
    }
    across_ = threads / down_;
  }

  [[nodiscard]] std::uint64_t count() const { return down_ * across_; }
  [[nodiscard]] std::int64_t largest_pitch() const {
    return std::max({c_.pitch, a_.stored.pitch, b_.stored.pitch});
  }
  void write_back() const { c_.write_back(); }

  [[nodiscard]] bool run(std::uint64_t index) const noexcept override {
    const auto tile = static_cast<std::int64_t>(index);
    const Span rows = share_of(c_.matrix.rows, tile % down_, down_);
    const Span cols = share_of(c_.matrix.cols, tile / down_, across_);
    if (rows.count == 0 || cols.count == 0) return true;
    if (c_.matrix.cols == 1) {
      gemv(rows);
    } else if (!is_symmetric_) {
      gemm(rows, cols);
    } else if (rows.first == cols.first) {
      syrk(rows);
    } else if (rows.first < cols.first) {
      gemm(rows, cols);
      copy(block(cols, rows), block(rows, cols).transposed());
    }
    return true;
  }

 private:
  [[nodiscard]] Matrix block(Span rows, Span cols) const {
    Matrix part = c_.matrix;
    part.data = part.at(rows.first, cols.first);
    part.rows = rows.count;
    part.cols = cols.count;
    return part;
  }

  void gemm(Span rows, Span cols) const {
    routines_.gemm(a_.flag(), b_.flag(), &rows.count, &cols.count, &product_.a.cols,
                   product_.alpha.address(), a_.at(rows.first, 0), &a_.stored.pitch,
                   b_.at(0, cols.first), &b_.stored.pitch, product_.beta.address(),
                   c_.matrix.at(rows.first, cols.first), &c_.pitch, 1, 1);
  }

  void gemv(Span rows) const {
    const std::int64_t one = 1;
    const std::int64_t* depth = &product_.a.cols;
    routines_.gemv(a_.flag(), a_.is_transposed ? depth : &rows.count,
                   a_.is_transposed ? &rows.count : depth, product_.alpha.address(),
                   a_.at(rows.first, 0), &a_.stored.pitch, b_.at(0, 0),
                   b_.is_transposed ? &b_.stored.pitch : &one, product_.beta.address(),
                   c_.matrix.at(rows.first, 0), &one, 1);
  }

  void syrk(Span span) const {
    routines_.syrk("L", a_.flag(), &span.count, &product_.a.cols, product_.alpha.address(),
                   a_.at(span.first, 0), &a_.stored.pitch, product_.beta.address(),
                   c_.matrix.at(span.first, span.first), &c_.pitch, 1, 1);
    mirror(span);
  }

  /// Copies the lower triangle of a block on the diagonal to the upper.
  void mirror(Span span) const {
    if (span.count <= 1) return;
    const Span head{span.first, span.count / 2};
    const Span tail{span.first + head.count, span.count - head.count};
    copy(block(head, tail), block(tail, head).transposed());
    mirror(head);
    mirror(tail);
  }

  const Routines& routines_;
  const Product& product_;
  Columns c_;
  Factor a_;
  Factor b_;
  bool is_symmetric_;
  std::int64_t down_ = 1;
  std::int64_t across_ = 1;
};

}  // namespace

Scale::Scale(ir::DType dtype, double real, double imaginary) {
  const std::array wide{real, imaginary};
  const std::array narrow{static_cast<float>(real), static_cast<float>(imaginary)};
  if (dtype == ir::DType::F64) {
    std::memcpy(bytes_.data(), wide.data(), sizeof wide);
  } else {
    std::memcpy(bytes_.data(), narrow.data(), sizeof narrow);
  }
}

Product::Product(const abi::LinearAlgebra& op, const abi::Matrix* matrices, const double* scales)
    : c(matrices[0], op),
      a(matrices[1], op),
      b(matrices[2], op),
      has_beta(op.has_beta),
      alpha(op.dtype, scales[0], scales[1]),
      beta(op.dtype, has_beta ? scales[2] : 0, has_beta ? scales[3] : 0),
      has_zero_scale((scales[0] == 0 && scales[1] == 0) ||
                     (has_beta && scales[2] == 0 && scales[3] == 0)) {
  // A vector always becomes a column.
  if (c.cols == 1 || (c.rows != 1 && c.column_pitch())) return;
  c = c.transposed();
  a = std::exchange(b, a.transposed()).transposed();
}

bool multiply(const abi::LinearAlgebra& op, const Product& product, int threads) {
  if (multiply_thin(product, threads)) return true;
  const Blas& library = blas();
  const bool can_limit = library.set_threads != nullptr;
  if (!library.exists() || product.has_zero_scale) return false;
  if (!can_limit && op.caller == abi::Caller::Task) return false;
  const Matrix& c = product.c;
  const double work = static_cast<double>(c.rows * c.cols) * static_cast<double>(product.a.cols) *
                      c.parts * c.parts;
  const double wanted = work / (c.cols == 1 ? kVectorWorkPerThread : kWorkPerThread);
  const double most = can_limit ? std::min(threads, kMaxCallers) : 1;
  threads = static_cast<int>(std::clamp(wanted, 1.0, most));

  const Tiles tiles(library.routines(op.dtype, op.is_complex), product, threads);
  if (std::max({tiles.largest_pitch(), c.cols, product.a.cols}) > library.max_integer) return false;
  std::optional<OneThread> limit;
  if (work > kUnthreadedWork) limit.emplace(library);
  cpu::run_in_parallel(tiles, tiles.count(), threads);
  tiles.write_back();
  return true;
}

}  // namespace lanewise::runtime::linalg
