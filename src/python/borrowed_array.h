// What reading an array gives, whichever library it is from.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>

#include "runtime/array.h"
#include "runtime/device.h"
#include "runtime/dlpack_abi.h"
#include "runtime/small_vector.h"

namespace lanewise::python {

namespace nb = nanobind;

/// An array's memory, as its library describes it.
struct BorrowedArray {
  /// Its extents and strides are valid only until Python code runs, or another array is read.
  runtime::ArrayView view;
  runtime::Device* device = nullptr;
  /// Keeps the memory alive: the array itself, or something that `Loans` holds.
  PyObject* owner = nullptr;
  /// For our own arrays, which know their element type; null for a foreign one, whose trailing axes
  /// form elements as the annotation says.
  const runtime::Array* own = nullptr;
  bool has_gradient = false;
  /// Whether PyTorch counts writes to it, and so must be told of ours.
  bool is_versioned = false;
};

/// A GPU's stream on which a producer has work for an array.
struct StreamOffer {
  runtime::Device* device;
  std::uintptr_t handle;
  bool is_current;  ///< The producer queues its next work there, so a launch does best to join it.
};

/// Holds whatever producers hand over with their memory, until it goes out of scope.
class Loans {
 public:
  enum class Term : std::uint8_t {
    Call,     ///< The caller holds the array until the work is done.
    Lasting,  ///< The `owner` alone must keep the memory, whatever is done to the array.
  };

  static constexpr int kMaxAxes = runtime::kMaxRank + 2;

  explicit Loans(Term term = Term::Call) : term(term) {}
  Loans(const Loans&) = delete;
  Loans& operator=(const Loans&) = delete;
  ~Loans() {
    for (PyObject* object : held_.span()) Py_DECREF(object);
  }

  PyObject* hold(nb::object object) {
    held_.push_back(object.ptr());
    return object.release().ptr();
  }

  const Term term;
  /// Where a reader may put the extents and strides of the latest view.
  std::array<std::int64_t, kMaxAxes> extents;
  std::array<std::int64_t, kMaxAxes> strides;
  runtime::SmallVector<StreamOffer, 8> streams;

 private:
  runtime::SmallVector<PyObject*, 16> held_;
};

/// These check what they are given, and throw `Error` if kernels cannot use it.
BorrowedArray read_tensor(const runtime::dlpack::Tensor& tensor, PyObject* owner, Loans& loans);
BorrowedArray read_capsule(nb::object capsule, Loans& loans);
BorrowedArray read_buffer(nb::handle object, Loans& loans);

[[noreturn, gnu::cold]] void refuse_misaligned(ir::DType dtype);

}  // namespace lanewise::python
