// The entry points that only the stand-in has, for tests to steer and inspect it.

#include <utility>

#include "cuda_sim/state.h"

// NOLINTBEGIN(readability-identifier-naming)
using namespace cuda_sim;

CUDA_SIM_API CUresult cuSimConfigure(const char* name, int64_t value, int64_t* previous) {
  static const std::map<std::string_view, int64_t Settings::*> kSettings = {
      {"device_count", &Settings::device_count},
      {"compute_capability", &Settings::compute_capability},
      {"driver_version", &Settings::driver_version},
      {"memory_size", &Settings::memory_size},
      {"multiprocessors", &Settings::multiprocessors},
      {"memory_pools", &Settings::memory_pools},
      {"skipped_waits", &Settings::skipped_waits},
  };
  const auto configure = [&](Driver& d) {
    if (!kSettings.contains(name)) fail(CUDA_ERROR_INVALID_VALUE, "no setting is named {}", name);
    int64_t& setting = d.settings.*kSettings.at(name);
    require(value >= 0 || &setting == &d.settings.skipped_waits, "it must not be negative");
    require(value <= kMaxDevices || &setting != &d.settings.device_count, "too many devices");
    out(previous) = std::exchange(setting, value);
  };
  return enter(configure, false);
}

CUDA_SIM_API CUresult cuSimGetCounters(Counters* counters) {
  return enter([&](Driver& d) { out(counters) = d.counters; }, false);
}

/// Why the calling thread's last failed call failed.
CUDA_SIM_API const char* cuSimLastError() { return host_thread().last_error.c_str(); }

/// The explanation of a sticky error, or an empty string. It lasts until the thread's next call.
CUDA_SIM_API const char* cuSimLastFault() {
  std::string& text = host_thread().last_error;
  const auto collect = [&](Driver& d) {
    text.clear();
    for (const Context& context : d.contexts) text += context.fault.message;
  };
  enter(collect, false);
  return text.c_str();
}

/// Drops the work that is queued behind a fault, and makes its context usable again.
CUDA_SIM_API CUresult cuSimClearFault() {
  const auto clear = [](Driver& d) {
    for (Context& context : d.contexts) {
      if (context.fault.code == CUDA_SUCCESS) continue;
      d.scheduler.finish(context);
      context.fault = {};
    }
  };
  return enter(clear, false);
}

/// Applies the rules of graph capture to a stream. Its work still runs as usual.
CUDA_SIM_API CUresult cuSimSetCapturing(CUstream handle, int capturing) {
  return enter([&](Driver& d) {
    const std::shared_ptr<Stream> stream = d.stream(handle);
    if (stream == stream->context->legacy) {
      fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the legacy stream cannot capture");
    }
    stream->capturing = capturing;
  });
}

/// Copies each PTX text that is loaded from now on into `folder`. Null stops it.
CUDA_SIM_API CUresult cuSimKeepPtx(const char* folder) {
  return enter([&](Driver& d) { d.ptx_folder = folder ? folder : ""; }, false);
}
// NOLINTEND(readability-identifier-naming)
