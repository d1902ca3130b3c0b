// Where shared memory lies, and how its users' work is ordered. All that exchanging arrays needs to
// know of a kind of device is here.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <functional>
#include <optional>

#include "python/borrowed_array.h"
#include "runtime/array.h"
#include "runtime/device.h"
#include "runtime/dlpack_abi.h"

namespace lanewise::python {

namespace nb = nanobind;
namespace dlpack = runtime::dlpack;

/// The device that holds a tensor's memory. Throws `Error` if we cannot use it.
runtime::Device& device_of(const dlpack::Tensor& tensor);
dlpack::Location location_of(runtime::Device& device);

/// The `stream` with which to call this object's `__dlpack__`.
nb::object stream_for(nb::handle producer, const Loans& loans);

/// Makes a call's `qd_stream=` the stream of this thread's launches, while it lasts.
class StreamChoice {
 public:
  explicit StreamChoice(nb::handle stream);
  StreamChoice(const StreamChoice&) = delete;
  StreamChoice& operator=(const StreamChoice&) = delete;
  ~StreamChoice();

  static std::optional<StreamOffer> current();

 private:
  std::optional<StreamOffer> previous_;
};

/// Records that a producer has work for an array on this stream. For pinned memory, waits for it.
void note_stream(runtime::Device& device, std::uintptr_t handle, bool is_current, Loans& loans);
/// The same for the stream that a library is using, if it says. `location` is as it gave it.
void note_current_stream(const dlpack::ExchangeApi& exchange, dlpack::Location location,
                         runtime::Device& device, Loans& loans);

/// Makes our later work on the device wait for what the stream has now.
void order_after(runtime::Device& device, std::uintptr_t handle);
/// Wraps the release of imported memory, so that it comes after the work that is queued by then.
std::function<void()> release_after_work(runtime::Device& device, std::function<void()> release);

/// Call this before another library sees the array's memory.
void note_export(const runtime::Array& array);

/// Makes the `stream` that our `__dlpack__` was given wait for the work that is pending on the
/// array. Throws `Error` if it is no stream for that device.
void order_consumer(const runtime::Array& array, nb::handle stream);

/// The handle of the stream on which our work for that device is queued; null for the host.
void* work_stream(dlpack::Location location);

}  // namespace lanewise::python
