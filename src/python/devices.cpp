#include "python/devices.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "python/cuda/news.h"
#include "python/errors.h"
#include "python/gil.h"
#include "python/session.h"
#include "runtime/cpu/cpu_device.h"

namespace lanewise::python {
namespace {

using dlpack::DeviceType;

thread_local std::optional<StreamOffer> chosen_stream;

bool is_on_gpu(DeviceType type) {
  return type == DeviceType::Cuda || type == DeviceType::CudaManaged;
}

/// Whether the consumer asks for ordering, and on which stream.
std::optional<cuda::Stream> read_stream(nb::handle stream, bool is_host) {
  if (stream.is_none()) return cuda::our_stream();
  if (!PyLong_Check(stream.ptr()) || PyBool_Check(stream.ptr())) {
    throw Error(PyExc_TypeError, "stream must be an integer or None, not " + class_name(stream));
  }
  if (stream.equal(nb::int_(-1))) return std::nullopt;
  std::uintptr_t handle = 0;
  if (!nb::try_cast(stream, handle)) {
    throw Error(PyExc_ValueError,
                "stream must be -1 or more, and fit a pointer, not " + brief_repr(stream));
  }
  if (!is_host) return cuda::stream_from(handle);
  throw Error(PyExc_ValueError, "the array is in host memory, so stream must be None or -1, not " +
                                    brief_repr(stream));
}

/// The host may touch pinned memory at any time, so it waits now for the copies that involve it.
void wait_for_pinned(std::uintptr_t handle) {
  const std::shared_ptr<Session> session = Session::if_running();
  cuda::Gpu* gpu = session ? cuda::Gpu::from(session->device) : nullptr;
  if (gpu == nullptr) gpu = &cuda::Gpu::get(0);
  if (gpu->streams.is_capturing(cuda::stream_from(handle))) return;
  without_gil([&] { gpu->streams.wait(cuda::stream_from(handle)); });
}

}  // namespace

runtime::Device& device_of(const dlpack::Tensor& tensor) {
  const DeviceType type = tensor.device.type;
  if (type == DeviceType::Cpu || type == DeviceType::CudaHost) return runtime::cpu::device();
  if (!is_on_gpu(type)) {
    throw Error(PyExc_BufferError,
                fmt::format("DLPack device type {} is not supported", static_cast<int>(type)));
  }
  if (const std::string reason = cuda::why_unavailable(); !reason.empty()) {
    throw Error(errors().runtime,
                "the array is in CUDA memory, but there is no CUDA driver to use: " + reason);
  }
  if (type == DeviceType::Cuda) return cuda::Gpu::get(tensor.device.id);
  // DLPack gives all managed memory the number 0.
  const std::optional<cuda::Place> place = cuda::Place::of(tensor.data);
  return place && place->gpu != nullptr ? place->gpu->managed : cuda::Gpu::get(0).managed;
}

dlpack::Location location_of(runtime::Device& device) {
  const cuda::Gpu* gpu = cuda::Gpu::from(device);
  if (gpu == nullptr) return {DeviceType::Cpu, 0};
  return {DeviceType::Cuda, gpu->card.ordinal()};
}

StreamChoice::StreamChoice(nb::handle stream) : previous_(chosen_stream) {
  if (stream.is_none()) return;
  const nb::object handle = nb::module_::import_("lanewise._streams").attr("handle_of")(stream);
  runtime::Device& device = Session::current()->device;
  if (!device.is_host()) chosen_stream = {&device, nb::cast<std::uintptr_t>(handle), true};
}

StreamChoice::~StreamChoice() { chosen_stream = previous_; }

std::optional<StreamOffer> StreamChoice::current() { return chosen_stream; }

nb::object stream_for(nb::handle producer, const Loans& loans) {
  // None means our stream too, so a program that has used no GPU is spared the question.
  if (cuda::Gpu::in_use().empty()) return nb::none();
  const nb::object ask = nb::getattr(producer, "__dlpack_device__", nb::none());
  if (ask.is_none()) return nb::none();
  const nb::object location = ask();
  const auto type = static_cast<DeviceType>(nb::cast<int>(nb::int_(location[0])));
  if (!is_on_gpu(type)) return nb::none();

  // Ours is always right, being tied to whichever stream the launch takes; that one saves events.
  std::uintptr_t handle = 0;
  const int ordinal = nb::cast<int>(nb::int_(location[1]));
  const auto is_launch_stream = [&](const StreamOffer& offer) {
    const std::shared_ptr<Session> session = Session::if_running();
    return offer.is_current && session && offer.device == &session->device &&
           loans.term == Loans::Term::Call &&
           (type == DeviceType::CudaManaged || location_of(*offer.device).id == ordinal);
  };
  const std::span offers = loans.streams.span();
  if (chosen_stream && is_launch_stream(*chosen_stream)) {
    handle = chosen_stream->handle;
  } else if (const auto first = std::ranges::find_if(offers, is_launch_stream);
             first != offers.end()) {
    handle = first->handle;
  }
  return nb::int_(std::bit_cast<std::uintptr_t>(cuda::stream_from(handle)));
}

void note_stream(runtime::Device& device, std::uintptr_t handle, bool is_current, Loans& loans) {
  if (cuda::Gpu* gpu = cuda::Gpu::from(device)) {
    loans.streams.push_back({gpu, handle, is_current});
  } else {
    wait_for_pinned(handle);
  }
}

void note_current_stream(const dlpack::ExchangeApi& exchange, dlpack::Location location,
                         runtime::Device& device, Loans& loans) {
  if (exchange.current_work_stream == nullptr) return;
  if (!device.is_host()) location = location_of(device);
  void* stream = nullptr;
  if (exchange.current_work_stream(location.type, location.id, &stream) != 0) {
    throw nb::python_error();
  }
  if (device.is_host() && (stream == nullptr || !cuda::why_unavailable().empty())) return;
  note_stream(device, std::bit_cast<std::uintptr_t>(stream), /*is_current=*/true, loans);
}

std::function<void()> release_after_work(runtime::Device& device, std::function<void()> release) {
  cuda::Gpu* gpu = cuda::Gpu::from(device);
  if (gpu == nullptr) return release;
  return [gpu, release = std::move(release)] {
    // It runs when the last copy of this goes: here, unless the GPU has work.
    const std::shared_ptr<void> pending(gpu, [release](void* /*gpu*/) { release(); });
    gpu->card.quietly([&] {
      if (!gpu->streams.is_idle()) gpu->streams.hold(cuda::our_stream(), pending);
    });
  };
}

void order_after(runtime::Device& device, std::uintptr_t handle) {
  cuda::Gpu* gpu = cuda::Gpu::from(device);
  if (gpu == nullptr || gpu->streams.is_capturing(cuda::stream_from(handle))) return;
  gpu->streams.order(cuda::stream_from(handle), cuda::our_stream());
}

void note_export(const runtime::Array& array) {
  cuda::Gpu* gpu = cuda::Gpu::from(array.device());
  if (gpu == nullptr || array.buffer->is_imported) return;
  cuda::driver();  // Throws after a fork.
  gpu->pool.mark_exported(array.buffer->data(), array.buffer->size());
}

void order_consumer(const runtime::Array& array, nb::handle stream) {
  cuda::Gpu* gpu = cuda::Gpu::from(array.device());
  const std::optional<cuda::Stream> consumer = read_stream(stream, gpu == nullptr);
  note_export(array);
  // A graph can depend on nothing outside it.
  if (gpu == nullptr || !consumer || gpu->streams.is_capturing(*consumer)) return;
  gpu->streams.order(cuda::our_stream(), *consumer);
}

void* work_stream(dlpack::Location location) {
  return is_on_gpu(location.type) ? cuda::our_stream() : nullptr;
}

}  // namespace lanewise::python
