#include "python/cuda/arrays.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "python/cuda/news.h"
#include "python/devices.h"
#include "python/errors.h"
#include "python/gil.h"
#include "python/numbers.h"
#include "python/numpy.h"
#include "python/session.h"
#include "runtime/cpu/cpu_device.h"
#include "runtime/cuda/transfer.h"
#include "support/assert.h"

namespace lanewise::python {
namespace {

using Offset = std::optional<std::ptrdiff_t>;

/// One side of a copy.
struct Side {
  cuda::PlacedView placed;
  std::span<const ir::Blocking> blocks;
};

/// A whole array, or one element. It shares the buffer, so it is safe without the GIL.
struct Part {
  Part(const ArrayObject& object, Offset element) : array(object.get()), offset(element) {
    if (array.sparsity) throw runtime::NotStrided(/*is_sparse=*/true);
  }

  [[nodiscard]] Side side() const {
    const runtime::ArrayView view = array.view_without_gaps();
    cuda::Gpu* gpu = cuda::Gpu::from(array.device());
    if (!offset) return {{view, gpu}, array.blocks};
    return {{{view.data + *offset, view.extents + array.rank(), view.strides + array.rank(),
              array.element.rank, view.dtype},
             gpu}};
  }

  runtime::Array array;
  Offset offset;
};

/// A side with an axis for each level of `blocks`, which strides alone then describe.
struct Tiles {
  Tiles(const Side& side, std::span<const ir::Blocking> blocks) : placed(side.placed) {
    runtime::ArrayView& view = placed.view;
    for (int axis = 0; axis < view.axis_count; ++axis) {
      std::set<std::int64_t> lengths{view.extents[axis]};
      for (const ir::Blocking& block : blocks) {
        if (block.axis == axis) lengths.insert(block.length);
      }
      for (std::int64_t step = 1; const std::int64_t length : lengths) {
        extents.push_back(length / step);
        strides.push_back((step * view.strides[axis]) +
                          (gaps_before(side.blocks, axis, step) * byte_size(view.dtype)));
        step = std::max<std::int64_t>(length, 1);
      }
    }
    view = {view.data, extents.data(), strides.data(), static_cast<int>(extents.size()),
            view.dtype};
  }

  cuda::PlacedView placed;
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> strides;
};

/// Only bits move, so NumPy may show bf16 as uint16. At most one side lies in blocks.
void copy_bits(const Side& to, const Side& from) {
  const runtime::ArrayView& a = to.placed.view;
  const runtime::ArrayView& b = from.placed.view;
  LW_ASSERT(byte_size(a.dtype) == byte_size(b.dtype) &&
                std::ranges::equal(std::span(a.extents, a.axis_count),
                                   std::span(b.extents, b.axis_count)),
            "a copy's two sides differ in shape or dtype");
  const std::span blocks = to.blocks.empty() ? from.blocks : to.blocks;
  const Tiles target(to, blocks);
  const Tiles source(from, blocks);
  const int threads = Session::if_running() ? Session::if_running()->thread_count : 1;
  without_gil([&] { cuda::copy(target.placed, source.placed, threads); });
}

Side on_host(const runtime::ArrayView& view) { return {{view}}; }

const Part& writable(const Part& part) {
  if (part.array.read_only) throw Error(PyExc_ValueError, "the array is read-only");
  return part;  // NOLINT(bugprone-return-const-ref-from-parameter): used within one expression.
}

void wait_for(const ArrayObject& self) {
  if (cuda::Gpu* gpu = cuda::Gpu::from(self.get().device())) synchronize(*gpu);
}

void download(const ArrayObject& self, nb::handle out, Offset offset) {
  wait_for(self);
  copy_bits(on_host(read_numpy_array(out.ptr())), Part(self, offset).side());
}

void upload(const ArrayObject& self, nb::handle values, Offset offset) {
  copy_bits(writable(Part(self, offset)).side(), on_host(read_numpy_array(values.ptr())));
}

void copy_array(const ArrayObject& self, const ArrayObject& source) {
  if (&self.get().device() != &source.get().device()) wait_for(source);
  copy_bits(writable(Part(self, {})).side(), Part(source, {}).side());
}

void construct_compact(ArrayObject* self, const ArrayObject& original, bool to_host) {
  if (to_host) wait_for(original);
  const Part source(original, {});
  std::vector<int> order(source.array.extents.size());
  std::iota(order.begin(), order.end(), 0);
  runtime::Device& device =
      to_host ? runtime::cpu::device() : cuda::Place{source.side().placed.gpu}.device();
  auto twin = runtime::Array::allocate(device, source.array.dtype, {}, source.array.extents, order);
  copy_bits({{twin.view(), cuda::Gpu::from(device)}}, source.side());
  new (self) ArrayObject(std::move(twin), /*is_field=*/false);
}

}  // namespace

nb::object get_device_element(nb::handle self, std::ptrdiff_t offset) {
  const ArrayObject& object = *ArrayObject::from(self);
  const ir::Shape shape = object.description().element;
  if (shape.rank != 0) {
    const nb::object mirror = nb::module_::import_("lanewise._storage.device").attr("Mirror");
    return wrap_as_matrix(mirror.attr("of")(self, offset), shape.rank);
  }
  wait_for(object);
  const ir::DType dtype = object.description().dtype;
  std::array<std::byte, sizeof(Word)> bytes{};
  copy_bits(on_host({.data = bytes.data(), .dtype = dtype}), Part(object, offset).side());
  return to_python(ir::Scalar::load(dtype, bytes.data()));
}

void set_device_element(const ArrayObject& self, std::ptrdiff_t offset, const Word* words) {
  const Part part(self, offset);
  const ir::Shape shape = part.array.element;
  const int size = byte_size(part.array.dtype);
  std::vector<std::byte> bytes(static_cast<std::size_t>(shape.size()) * size);
  for (int k = 0; k < shape.size(); ++k) {
    ir::Scalar{part.array.dtype, words[k]}.store(&bytes[static_cast<std::size_t>(k) * size]);
  }
  const std::array<std::int64_t, 2> extents{shape.rows, shape.cols};
  const std::array<std::int64_t, 2> strides{std::int64_t{shape.cols} * size, size};
  copy_bits(part.side(),
            on_host({bytes.data(), extents.data(), strides.data(), shape.rank, part.array.dtype}));
}

void bind_device_arrays(nb::class_<ArrayObject> type) {
  using namespace nb::literals;
  type.def("__init__", construct_compact, "original"_a, "to_host"_a,
           "Copy into C order, with scalar elements, on the host or else on the same device.")
      .def_prop_ro("_strides", [](ArrayObject& self) { return self.description().strides; })
      .def_prop_ro("_is_on_host", [](ArrayObject& self) { return self.get().device().is_host(); })
      .def("_download", download, "out"_a, "element"_a = nb::none(),
           "Copy the array, or the element at a byte offset, into a NumPy array just like it.")
      .def("_upload", upload, "values"_a, "element"_a = nb::none(), "The reverse of `_download`.")
      .def("_copy_bits", copy_array, "source"_a, "Copy an array of this shape and dtype.")
      .def(
          "_lend",
          [](const ArrayObject& self, nb::handle stream) { order_consumer(self.get(), stream); },
          "stream"_a.none(), "Get the memory ready for another library to use on a stream.")
      .def(
          "_follow",
          [](const ArrayObject& self, std::uintptr_t stream) {
            order_after(self.get().device(), stream);
          },
          "stream"_a, "Make our later work wait for what another library has on a stream.");
}

}  // namespace lanewise::python
