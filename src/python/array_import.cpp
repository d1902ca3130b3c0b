#include "python/array_import.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <span>

#include "python/array_readers.h"
#include "python/capsules.h"
#include "python/devices.h"
#include "python/errors.h"
#include "python/numbers.h"
#include "runtime/array_layout.h"

namespace lanewise::python {
namespace {

using ir::DType;

void check_reinterpretation(DType from, DType to) {
  if (from == to) return;
  if (is_integer(from) && is_integer(to) && to != DType::U1 && byte_size(from) == byte_size(to)) {
    return;
  }
  throw Error(PyExc_TypeError,
              fmt::format("an array of {} cannot be viewed as {}: dtype never converts, and can "
                          "only change an integer's signedness or view bool as i8 or u8",
                          spelling(from), spelling(to)));
}

void check_axes(const runtime::ArrayView& view, ir::Shape element) {
  const std::span extents(view.extents, view.axis_count);
  const int rank = view.axis_count - element.rank;
  bool fits = rank >= 0;
  for (int axis = 0; fits && axis < element.rank; ++axis) {
    fits = extents[rank + axis] == element.extent(axis);
  }
  if (!fits) {
    throw Error(
        PyExc_ValueError,
        fmt::format("the last axes of an array of shape {} do not form elements of shape {}",
                    tuple_text(extents), tuple_text(element)));
  }
  if (rank > runtime::kMaxRank) {
    throw Error(PyExc_ValueError,
                fmt::format("an array has at most {} axes, not {}", runtime::kMaxRank, rank));
  }
}

/// A stride that is never used may be anything, even negative, so it gets C order's.
void tidy_strides(runtime::Array& array, bool is_empty) {
  std::int64_t compact = byte_size(array.dtype);
  for (auto axis = std::ssize(array.extents) - 1; axis >= 0; --axis) {
    if (is_empty || array.extents[axis] == 1) array.strides[axis] = compact;
    if (__builtin_mul_overflow(compact, std::max<std::int64_t>(array.extents[axis], 1), &compact)) {
      throw Error(PyExc_BufferError, "the array's shape spans 2**63 bytes or more");
    }
  }
}

}  // namespace

runtime::Array import_array(nb::handle source, std::optional<DType> dtype, ir::Shape element) {
  Loans loans(Loans::Term::Lasting);
  const BorrowedArray borrowed = PyCapsule_CheckExact(source.ptr())
                                     ? read_capsule(nb::borrow(source), loans)
                                     : choose_reader(source.ptr())(source.ptr(), loans);
  const runtime::ArrayView& view = borrowed.view;
  check_reinterpretation(view.dtype, dtype.value_or(view.dtype));
  check_axes(view, element);
  runtime::ArrayLayout layout{};
  runtime::Footprint footprint{};
  std::array<Word, runtime::dynamic_word_count(Loans::kMaxAxes, 0)> words{};
  if (!runtime::describe(view, element.rank, layout, footprint, words.data())) {
    refuse_misaligned(view.dtype);
  }

  runtime::Array array{.dtype = dtype.value_or(view.dtype),
                       .element = element,
                       .extents = {view.extents, view.extents + view.axis_count},
                       .strides = {view.strides, view.strides + view.axis_count},
                       .origin = std::vector<std::int64_t>(layout.rank),
                       .read_only = view.read_only || footprint.is_broadcast};
  const bool is_empty = footprint.begin == footprint.end;
  tidy_strides(array, is_empty);
  if (borrowed.own != nullptr) {
    array.buffer = borrowed.own->buffer;
    array.offset = borrowed.own->offset;
    return array;
  }
  for (const StreamOffer& offer : loans.streams.span()) order_after(*offer.device, offer.handle);
  // An empty array's address may be null, which NumPy takes as a request to allocate.
  alignas(runtime::kAlignment) static std::byte nowhere;
  std::byte* begin = is_empty ? &nowhere : std::bit_cast<std::byte*>(footprint.begin);
  array.offset = is_empty ? 0 : view.data - begin;
  array.buffer = std::make_shared<runtime::Buffer>(
      *borrowed.device, begin, footprint.end - footprint.begin,
      release_after_work(*borrowed.device, take_ownership(borrowed.owner)));
  array.buffer->is_imported = true;
  return array;
}

}  // namespace lanewise::python
