// Reads a call's inputs, and tells whether they are of the types that a translation was made for.
#pragma once

#include <cstdint>
#include <span>

#include "frontend/numpy/translate.h"
#include "python/array_readers.h"
#include "runtime/array_layout.h"
#include "runtime/small_vector.h"

namespace lanewise::python::native {

namespace numpy = frontend::numpy;

/// What one input must be. Together these are a translation's key.
struct Expectation {
  using Kind = numpy::Description::Kind;

  numpy::Input input;
  Kind kind = Kind::Static;
  nb::object type{};
  nb::object value{};         ///< Of a static input.
  std::ptrdiff_t length = 0;  ///< Of a sequence.
  int first_alike = -1;       ///< Of an object: the first input that is the same one.
  ir::Type ir_type = ir::DType::I64;
  bool is_weak = false;
  ArrayReader reader{};  ///< Empty for NumPy's arrays.
  runtime::ArrayLayout layout{};
  runtime::Device* device = nullptr;
  bool is_written = false;

  [[nodiscard]] bool is_journal() const { return input.source == numpy::Input::Source::Journal; }
};

/// One array of a call.
struct ArrayInput {
  int input;
  std::uint32_t first_word;
  bool read_only;
  PyObject* owner;
  bool is_versioned;
  runtime::Footprint footprint;
  Word address;  ///< Of its first element. The block has another once the array is staged.
};

/// The inputs of one call.
class Reading {
 public:
  explicit Reading(PyObject* const* arguments) : arguments_(arguments) {}

  /// Reads the next input, and returns whether it is as expected. Throws `Error` for one that no
  /// translation could take.
  bool read(const Expectation& expected, std::span<const Expectation> all);
  /// Reads the next input, whatever it is, and returns what it is.
  Expectation examine(const numpy::Input& input, nb::handle object);
  /// Points the block at the journals, once all inputs are read.
  void open_journals(std::span<const Expectation> all);

  runtime::SmallVector<PyObject*, 32> objects;  ///< One for each input.
  runtime::SmallVector<Word, 128> block;
  runtime::SmallVector<ArrayInput, 16> arrays;
  runtime::SmallVector<Word, 128> journals;
  Loans loans;
  bool overlaps = false;  ///< As `Variant::read` finds them for `Settings`.
  bool overlaps_itself = false;
  std::uint64_t read_only_inputs = 0;
  bool requires_grad = false;  ///< Whether one of PyTorch's tensors does, or may have a tangent.

 private:
  /// Null if it is missing.
  PyObject* fetch(const numpy::Input& input);
  void read_number(const Expectation& expected, PyObject* object);
  runtime::Device* read_array(const Expectation& expected, PyObject* object,
                              runtime::ArrayLayout& layout);
  BorrowedArray borrow_foreign(const ArrayReader& reader, PyObject* object, bool& is_complex);

  PyObject* const* arguments_;
};

/// An attribute of `lanewise._native.boundary`.
nb::object boundary(const char* name);

}  // namespace lanewise::python::native
