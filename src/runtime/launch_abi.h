// What compiled code and the runtime agree on. Code embeds no address: all that it needs arrives in
// an argument block (see `ir::word_count` for its layout) or through the context.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "ir/dtype.h"
#include "ir/opcode.h"
#include "support/source.h"
#include "support/word.h"

namespace lanewise::abi {

struct Context;

/// A kernel's serial part. It writes a word for each component of each result.
using HostEntry = void (*)(const Word* arguments, Word* results, Context* context);

/// Runs a non-empty box of a parallel loop: a begin and an end for each axis, outermost first.
/// It writes that box's share of each reduction to `partials`.
using TaskEntry = void (*)(const Word* arguments, Word* partials, Context* context,
                           const std::int64_t* box);

struct Reduction {
  ir::Opcode combiner;
  ir::DType dtype;
};

/// A constant of the compiled code that describes one parallel loop.
struct Task {
  TaskEntry entry;  ///< Null for a task that runs on a GPU: see `device_abi.h`.
  const Reduction* reductions;
  std::int64_t cost;  ///< Estimated cycles for `grain` iterations.
  std::int32_t reduction_count;
  std::int32_t rank;
  std::int32_t grain;    ///< Boxes run best with a multiple of this on the last axis.
  std::int32_t threads;  ///< A cap on the threads; 0 for none.
  std::int32_t
      bounded;  ///< Zero if inner loops make `cost` a guess, so work may be long or uneven.
  Site site;
  const char* device_entry;     ///< On a GPU, the name of its kernel in the device code.
  std::int32_t argument_words;  ///< The length of its argument block.
  std::int32_t block_size;      ///< On a GPU, the threads that each block must have.
};

/// One axis of an access that was out of bounds.
struct Subscript {
  std::int64_t index;
  std::int64_t origin;
  std::int64_t extent;
};

struct BoundsFault {
  Site site;
  std::int32_t rank;
  std::int32_t is_component;  ///< The subscripts select within a vector or matrix.
  std::int32_t is_fatal;      ///< The launch ends, with an error in place of a warning.
};

/// Who asks for a service: the host program, or a task or callee, on any thread of the CPU.
enum class Caller : std::int32_t { Host, Task };  // NOLINT(performance-enum-size): a C int.

/// Strides count scalars. Those of a complex number's two parts come last.
struct Matrix {
  std::byte* data;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t row_stride;
  std::int64_t col_stride;
  std::int64_t part_stride;
};

/// The constant part of a `try_matmul`, `cholesky` or `solve`.
struct LinearAlgebra {
  Site site;
  Caller caller;
  ir::Opcode code;
  ir::DType dtype;
  bool is_complex;
  bool has_beta;
};

/// An array to which a task only applies one combiner.
struct Claim {
  Reduction update;
  std::int32_t scalars;  ///< An estimate of how many each iteration updates.
};

/// What compiled code calls. None may throw, and all but `launch` are called from any thread.
struct Services {
  /// Runs `task` over `box`, which may be empty or inverted, and returns when it has finished.
  /// `results` gets each reduction: its identity, combined with the partials of fixed blocks in a
  /// fixed order.
  void (*launch)(Context*, const Task* task, const Word* arguments, const std::int64_t* box,
                 Word* results);
  /// `format` and `values` are as for `format_words`.
  void (*print)(Context*, const char* format, const Word* values);
  /// A `check` failed. Sets `cancelled`.
  void (*fail)(Context*, Site site, const char* format, const Word* values);
  /// May be called for every iteration of a hot loop. Sets `cancelled` if the fault is fatal.
  void (*out_of_bounds)(Context*, const BoundsFault* fault, const Subscript* subscripts);
  /// Gives an address that stands in for `array`, at offsets from `low` up to `high`, and that no
  /// other thread uses while the task runs. Null means that threads share the array. Sets
  /// `cancelled` if memory runs out.
  void* (*claim)(Context*, const Claim* claim, void* array, std::int64_t low, std::int64_t high);
  /// Copies from a GPU's memory once the launch's tasks so far have finished. This is the only
  /// wait that compiled code asks for. Sets `cancelled` if one of those tasks failed.
  void (*fetch)(Context*, void* host, const void* device, std::int64_t bytes);

  /// For `alloc`. Returns null and sets `cancelled` if there is no room. What is not freed lasts
  /// until the launch ends or, if a task asked, until that task returns.
  std::byte* (*allocate)(Context*, Caller caller, Site site, std::int64_t bytes);
  void (*free)(Context*, Caller caller, const std::byte* data);
  Word (*heap_mark)(Context*, Caller caller);
  void (*free_since)(Context*, Caller caller, Word mark, const std::byte* const* kept,
                     std::int64_t kept_count);
  /// Returns the op's result. `scales` has the real and imaginary parts of alpha, then of beta.
  bool (*linear_algebra)(Context*, const LinearAlgebra* op, const Matrix* matrices,
                         const double* scales);
};

/// The state of one launch. The runtime derives from it to add its own.
struct Context {
  const Services* services = nullptr;
  /// For locals that tasks share, in the device's memory. Uninitialised, and aligned to 64 bytes.
  std::byte* frame = nullptr;
  /// Differs with the seed and from launch to launch.
  std::uint64_t random_key = 0;
  /// Once non-zero, code returns at its next poll, leaving results unset: in each `while` loop,
  /// and after each task. The runtime polls between boxes. A long `for` polls only for 1, which
  /// means Ctrl-C, since it may have an earlier error to find than the one that is on record.
  std::atomic<std::uint32_t> cancelled = 0;
};

}  // namespace lanewise::abi
