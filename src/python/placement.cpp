// Arrays that lie in another's memory: the fields of a tree, and buffer views. Python works out
// where they go.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "python/array.h"
#include "python/numbers.h"
#include "runtime/pools.h"
#include "runtime/reservation.h"

namespace lanewise::python {
namespace {

using Integers = std::vector<std::int64_t>;
/// The members of `ir::Sparsity`, in order.
using Sparsity = std::tuple<int, std::vector<std::tuple<int, int, Integers>>, Integers, Integers>;

ir::Sparsity read_sparsity(const Sparsity& given) {
  const auto& [role, levels, extents, strides] = given;
  ir::Sparsity sparsity{static_cast<ir::Sparsity::Role>(role), {}, extents, strides};
  for (const auto& [kind, node, own] : levels) {
    sparsity.levels.push_back({static_cast<ir::Level::Kind>(kind), node, own});
  }
  return sparsity;
}

void construct_unplaced(ArrayObject* self, int dtype, const nb::tuple& element_shape,
                        bool is_field) {
  runtime::Array array{.dtype = static_cast<ir::DType>(dtype),
                       .element = read_shape(element_shape)};
  new (self) ArrayObject(std::move(array), is_field);
}

void place_in(ArrayObject& self, const ArrayObject& memory, std::int64_t offset, Integers extents,
              Integers strides, Integers origin,
              const std::vector<std::tuple<int, std::int64_t, std::int64_t>>& blocks,
              const std::optional<Sparsity>& sparsity) {
  const runtime::Array& whole = memory.get();
  runtime::Array array{.buffer = whole.buffer,
                       .offset = whole.offset + offset,
                       .extents = std::move(extents),
                       .strides = std::move(strides),
                       .origin = std::move(origin),
                       .read_only = whole.read_only};
  for (const auto& [axis, length, gap] : blocks) array.blocks.push_back({axis, length, gap});
  if (sparsity) array.sparsity = read_sparsity(*sparsity);
  self.place(std::move(array));
}

void construct_reserved(ArrayObject* self, std::size_t bytes) {
  runtime::Array array{.buffer = runtime::reserve(Session::current()->device, bytes),
                       .dtype = ir::DType::U8,
                       .strides = {1},
                       .origin = {0}};
  array.extents = {static_cast<std::int64_t>(array.buffer->size())};
  new (self) ArrayObject(std::move(array), /*is_field=*/true);
}

void construct_pool(ArrayObject* self, const ArrayObject& memory, std::size_t slot_bytes,
                    const ArrayObject& ledger, std::size_t counter) {
  runtime::Array array = memory.get();
  array.buffer = runtime::make_pool(array.buffer, slot_bytes, ledger.get().buffer, counter);
  new (self) ArrayObject(std::move(array), /*is_field=*/true);
}

}  // namespace

void ArrayObject::place(runtime::Array array) {
  if (stage_ != Stage::Unplaced) refuse_stale();
  array.dtype = array_.dtype;
  array.element = array_.element;
  array.is_member = is_field_;
  array_ = std::move(array);
  stage_ = Stage::Placed;
}

void ArrayObject::finish_placement() const {
  if (stage_ == Stage::Unplaced) nb::find(this).attr("_finish_placement")();
}

void ArrayObject::destroy() {
  const std::shared_ptr<runtime::Buffer> buffer = std::move(array_.buffer);
  stage_ = Stage::Destroyed;
  note_change();
  buffer_capsule_.reset();
  const nb::object views = std::move(view_cache_);
  if (buffer) SessionMember::forget_everywhere(buffer);
}

void bind_placement(nb::class_<ArrayObject> type) {
  using namespace nb::literals;
  type.def("__init__", construct_unplaced, "dtype"_a, "element_shape"_a, "is_field"_a,
           "Leave the storage to `_place`. Any use before that calls `_finish_placement()`.")
      .def("__init__", construct_reserved, nb::kw_only(), "reserve"_a,
           "Be up to this many zero bytes, which cost memory only once they are touched.")
      .def("__init__", construct_pool, nb::kw_only(), "pool"_a, "slot_bytes"_a, "ledger"_a,
           "counter"_a,
           "Be reserved host memory whose highest slot is counted so many bytes into the ledger.")
      .def("_place", place_in, "memory"_a, "offset"_a, "extents"_a, "strides"_a, "origin"_a,
           "blocks"_a, "sparsity"_a = nb::none(),
           "Lie in another array. `offset` and `strides` count bytes, and the element's axes come "
           "last. Each block is an axis, a length and a gap in scalars.")
      .def_prop_ro("_is_blocked", [](ArrayObject& self) { return !self.get().is_strided(); })
      .def_prop_ro("_is_sparse", [](ArrayObject& self) { return self.get().sparsity.has_value(); })
      .def("_destroy", &ArrayObject::destroy, "Give up the storage now.");
}

}  // namespace lanewise::python
