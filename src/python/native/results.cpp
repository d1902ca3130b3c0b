#include "python/native/results.h"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>
#include <utility>

#include "python/capsules.h"
#include "python/devices.h"
#include "python/errors.h"
#include "python/native/numpy_objects.h"
#include "runtime/cpu/cpu_device.h"
#include "runtime/dlpack.h"

namespace lanewise::python::native {
namespace {

using Kind = numpy::Result::Kind;
using Axes = std::array<std::int64_t, Loans::kMaxAxes>;

/// No two elements in memory are further apart.
constexpr std::int64_t kMaxStride = std::int64_t{1} << 56;

/// Reads an array's words, as `ir::word_count` lays them out. Strides become bytes.
runtime::ArrayView unpack(const ir::Type& type, const Word* words, Axes& extents, Axes& strides) {
  const ir::ArrayType& array = type.array();
  if (array.rank() > runtime::kMaxRank)
    throw Error(PyExc_ValueError, "the result has too many axes");
  const bool is_static = array.is_static();
  for (int axis = 0; axis < array.rank(); ++axis) {
    extents[axis] =
        is_static ? array.axes[axis].extent : static_cast<std::int64_t>(words[1 + axis]);
    strides[axis] = is_static ? array.axes[axis].stride
                              : static_cast<std::int64_t>(words[1 + array.rank() + axis]);
    // A slice whose step is longer than its axis has no second element, and may have any stride.
    if (strides[axis] < -kMaxStride || strides[axis] > kMaxStride) strides[axis] = 0;
    strides[axis] *= byte_size(array.dtype);
  }
  return {std::bit_cast<std::byte*>(words[0]), extents.data(), strides.data(), array.rank(),
          array.dtype};
}

nb::object keep_alive(std::shared_ptr<runtime::Buffer> buffer) {
  using Owner = std::shared_ptr<runtime::Buffer>;
  auto owner = std::make_unique<Owner>(std::move(buffer));
  nb::object capsule = checked(PyCapsule_New(owner.get(), nullptr, [](PyObject* self) {
    delete static_cast<Owner*>(PyCapsule_GetPointer(self, nullptr));
  }));
  std::ignore = owner.release();
  return capsule;
}

}  // namespace

void Results::claim(runtime::Launch& launch) {
  if (launch.is_cancelled()) {
    for (std::size_t k = 0; k < reading_.journals.size(); k += numpy::kJournalWords) {
      buffers_.push_back(launch.claim(std::bit_cast<std::byte*>(reading_.journals[k + 3])));
    }
    return;
  }
  const Word* first = words.data();
  for (std::size_t k = 0; const ir::Value* yield : yields_) {
    if (yield->type.is_array()) {
      buffers_.resize(yields_.size());
      buffers_[k] = launch.claim(std::bit_cast<std::byte*>(*first));
    }
    first += word_count(yield->type);
    ++k;
  }
}

std::ptrdiff_t Results::staging_shift(const ArrayInput& array) const {
  return static_cast<std::ptrdiff_t>(reading_.block[array.first_word] - array.address);
}

const ArrayInput* Results::input_at(Word address) const {
  for (const ArrayInput& array : reading_.arrays.span()) {
    const runtime::Footprint& footprint = array.footprint;
    const Word own = address - staging_shift(array);
    if (own >= footprint.begin && own < footprint.end) return &array;
  }
  return nullptr;
}

nb::object Results::to_foreign(runtime::Array array, bool is_complex) const {
  // DLPack's consumers may abort on a negative stride, so the library flips those axes itself.
  nb::list flipped;
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.strides[axis] >= 0) continue;
    if (array.extents[axis] > 1) {
      array.offset += array.strides[axis] * (array.extents[axis] - 1);
      flipped.append(axis);
    }
    array.strides[axis] *= -1;
  }
  if (is_complex) {
    array.extents.push_back(2);
    array.strides.push_back(byte_size(array.dtype));
    array.origin.push_back(0);
  }
  note_export(array);
  const nb::object capsule =
      make_capsule(dlpack::lend(array, location_of(array.device()), /*is_copy=*/false));
  const nb::handle like = like_ < 0 ? Py_None : reading_.objects[like_];
  const bool is_on_host = like_ < 0 || inputs_[like_].device->is_host();
  return boundary("adopt")(capsule, like, is_on_host && !array.device().is_host(), flipped,
                           is_complex);
}

nb::object Results::salvage(const Word* journal) {
  const ir::Type element = numpy::type_from_code(static_cast<int>(journal[1]));
  const ir::Type type(ir::ArrayType::with_dense_elements(element.dtype(), element.shape(),
                                                         std::vector<ir::Axis>(journal[2])));
  const std::size_t position = (journal - reading_.journals.data()) / numpy::kJournalWords;
  std::shared_ptr<runtime::Buffer> buffer =
      position < buffers_.size() ? buffers_[position] : nullptr;
  const Word* own = journal + 3;
  // Code frees an array that it is sure to replace, so its address may be another's by now.
  Word first = own[0];
  Word last = own[0] + (static_cast<Word>(element.shape().size()) * byte_size(element.dtype()));
  for (Word axis = 0; axis < journal[2]; ++axis) {
    const Word reach =
        (own[1 + axis] - 1) * own[1 + journal[2] + axis] * byte_size(element.dtype());
    (static_cast<std::int64_t>(reach) < 0 ? first : last) += reach;
  }
  const Word begin = buffer ? std::bit_cast<Word>(buffer->data()) : 0;
  const bool is_intact =
      buffer ? first >= begin && last <= begin + buffer->size() : input_at(own[0]) != nullptr;
  return is_intact ? make_array(type, own, std::move(buffer), {.may_be_input = true})
                   : nb::object();
}

nb::object Results::next_array(const numpy::Result& layout) {
  return make_array(yields_[next_yield_]->type, &words[next_word_],
                    std::move(buffers_[next_yield_]), layout);
}

nb::object Results::make_array(const ir::Type& type, const Word* own,
                               std::shared_ptr<runtime::Buffer> buffer,
                               const numpy::Result& layout) {
  Axes extents;
  Axes strides;
  runtime::ArrayView view = unpack(type, own, extents, strides);
  view.read_only = layout.is_read_only;
  const std::span shape(view.extents, view.axis_count);
  const bool is_empty = std::ranges::count(shape, 0) != 0;
  const ArrayInput* base = buffer || is_empty ? nullptr : input_at(own[0]);
  if (base != nullptr) {
    const Expectation& input = inputs_[base->input];
    const bool is_whole =
        layout.may_be_input && input.ir_type.shape() == type.shape() &&
        input.layout.rank == view.axis_count &&
        std::equal(own, own + word_count(type), &reading_.block[base->first_word]);
    if (is_whole) return nb::borrow(reading_.objects[base->input]);
    view.data -= staging_shift(*base);
    view.read_only = view.read_only || base->read_only;
  }

  const int code = numpy::type_code({type.dtype(), type.shape()});
  if (like_ < 0 && (!buffer || buffer->device().is_host())) {
    if (is_empty) return make_ndarray(code, view, {});
    return make_ndarray(code, view,
                        buffer ? keep_alive(std::move(buffer)) : nb::borrow(base->owner));
  }
  if (base != nullptr) {
    buffer = std::make_shared<runtime::Buffer>(*inputs_[base->input].device, view.data, 0,
                                               take_ownership(reading_.objects[base->input]));
    buffer->is_imported = true;
  } else if (is_empty) {
    buffer =
        runtime::Buffer::allocate(like_ < 0 ? runtime::cpu::device() : *inputs_[like_].device, 1);
    view.data = buffer->data();
  }
  const std::ptrdiff_t offset = view.data - buffer->data();
  return to_foreign({.buffer = std::move(buffer),
                     .offset = offset,
                     .dtype = view.dtype,
                     .extents = {shape.begin(), shape.end()},
                     .strides = {view.strides, view.strides + view.axis_count},
                     .origin = std::vector<std::int64_t>(view.axis_count),
                     .read_only = view.read_only},
                    type.shape().rank != 0);
}

nb::object Results::next(const numpy::Result& layout) {
  if (layout.kind == Kind::Static) return layout.value;
  if (layout.kind == Kind::Input) return nb::borrow(reading_.objects[layout.input]);
  if (layout.kind != Kind::Number && layout.kind != Kind::Array) {
    nb::list items;
    for (const numpy::Result& item : layout.items) items.append(next(item));
    if (layout.kind == Kind::Choice) return items[nb::bool_(items[0]) ? 1 : 2];
    if (layout.kind == Kind::List) return items;
    const bool is_named = nb::hasattr(layout.value, "_fields");
    return is_named ? layout.value(*items) : checked(PyList_AsTuple(items.ptr()));
  }
  const ir::Value* yield = yields_[next_yield_];
  const std::size_t first = std::ranges::find(yields_, yield) - yields_.begin();
  nb::object result;
  if (layout.kind == Kind::Number) {
    result = make_number(numpy::type_code(yield->type, layout.is_weak), &words[next_word_]);
  } else if (yields_.size() == 1) {
    result = next_array(layout);
  } else {  // One array that is returned twice is one object.
    made_.resize(yields_.size());
    result = made_[first] = first < next_yield_ ? made_[first] : next_array(layout);
  }
  ++next_yield_;
  next_word_ += word_count(yield->type);
  return adapt.is_valid() ? adapt(result) : result;
}

}  // namespace lanewise::python::native
