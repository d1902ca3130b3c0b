// `_core.Stream` and `_core.Event`, and what Python asks of the driver before a session starts.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <bit>
#include <cstdint>
#include <memory>

#include "python/bindings.h"
#include "python/cuda/news.h"
#include "python/gil.h"

namespace lanewise::python {
namespace {

namespace nb = nanobind;

struct StreamObject {
  explicit StreamObject(int ordinal) : gpu(cuda::Gpu::get(ordinal)), stream(gpu.streams.create()) {}
  StreamObject(const StreamObject&) = delete;
  StreamObject& operator=(const StreamObject&) = delete;
  ~StreamObject() { gpu.streams.destroy(stream); }

  cuda::Gpu& gpu;
  cuda::Stream stream;
};

struct EventObject {
  explicit EventObject(int ordinal) : gpu(cuda::Gpu::get(ordinal)), event(gpu.card) {}

  void synchronize() const {
    without_gil([&] { event.synchronize(); });
    drop_finished(gpu);
    deliver_news(gpu);
  }

  cuda::Gpu& gpu;
  cuda::Event event;
};

}  // namespace

void bind_streams(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<StreamObject>(module, "Stream")
      .def(nb::init<int>(), "ordinal"_a)
      .def_prop_ro(
          "handle",
          [](const StreamObject& self) { return std::bit_cast<std::uintptr_t>(self.stream); })
      .def("synchronize", [](const StreamObject& self) { synchronize(self.gpu, self.stream); });
  nb::class_<EventObject>(module, "Event")
      .def(nb::init<int>(), "ordinal"_a)
      .def(
          "record",
          [](EventObject& self, std::uintptr_t stream) {
            self.event.record(cuda::stream_from(stream));
          },
          "stream"_a)
      .def(
          "hold_back",
          [](const EventObject& self, std::uintptr_t stream) {
            self.event.hold_back(cuda::stream_from(stream));
          },
          "stream"_a)
      .def("synchronize", &EventObject::synchronize);

  module.def("why_no_cuda", cuda::why_unavailable, "Empty if there is a GPU that CUDA can use.");
  module.def(
      "describe_gpu",
      [](int ordinal) {
        const cuda::Card& card = cuda::Gpu::get(ordinal).card;
        return nb::make_tuple(card.name(), card.compute_capability());
      },
      "ordinal"_a, "Open it, and return its name and its compute capability.");
}

}  // namespace lanewise::python
