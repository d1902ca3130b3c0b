// Entry points for streams, events and host functions.

#include <thread>
#include <utility>

#include "cuda_sim/state.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace cuda_sim {
namespace {

/// An event that the host may ask about.
std::shared_ptr<Event> observable(Driver& d, CUevent handle) {
  std::shared_ptr<Event> event = d.events.at(handle);
  event->context->check();
  if (event->captured) fail(CUDA_ERROR_CAPTURED_EVENT, "the event was recorded during a capture");
  return event;
}

void query(Driver& d, const Context& context, const WorkPtr& work) {
  const bool done = d.scheduler.poll(work);
  context.check();
  if (!done) fail(CUDA_ERROR_NOT_READY, "work is pending");
}

}  // namespace
}  // namespace cuda_sim

using namespace cuda_sim;

CUDA_SIM_API CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return enter([&](Driver& d) {
    require(flags <= CU_STREAM_NON_BLOCKING, "unknown flags");
    out(stream) = d.streams.add(d.current().new_stream(flags != CU_STREAM_NON_BLOCKING));
  });
}

CUDA_SIM_API CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags,
                                                 int /*priority*/) {
  return cuStreamCreate(stream, flags);
}

CUDA_SIM_API CUresult cuStreamDestroy_v2(CUstream stream) {
  return enter([&](Driver& d) {
    d.streams.at(stream)->capturing = false;
    d.streams.objects.erase(stream);
  });
}

CUDA_SIM_API CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return enter(
      [&](Driver& d) { out(context) = reinterpret_cast<CUcontext>(d.stream(stream)->context); });
}

CUDA_SIM_API CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return enter([&](Driver& d) { out(flags) = !d.stream(stream)->blocking; });
}

CUDA_SIM_API CUresult cuStreamSynchronize(CUstream stream) {
  return enter([&](Driver& d) { d.wait(*d.stream(stream)); });
}

CUDA_SIM_API CUresult cuStreamQuery(CUstream handle) {
  return enter([&](Driver& d) {
    const std::shared_ptr<Stream> stream = d.stream(handle);
    if (stream->capturing) fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the stream is capturing");
    query(d, *stream->context, d.scheduler.mark(*stream));
  });
}

CUDA_SIM_API CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* status) {
  return enter([&](Driver& d) {
    const std::shared_ptr<Stream> stream = d.stream(handle);
    d.scheduler.mark(*stream);  // Fails for the legacy stream while a blocking one captures.
    out(status) =
        stream->capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUDA_SIM_API CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return enter([&](Driver&) {
    require(out(mode) >= 0 && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED, "unknown mode");
    std::swap(*mode, host_thread().capture_mode);
  });
}

CUDA_SIM_API CUresult cuStreamWaitEvent(CUstream handle, CUevent event_handle, unsigned flags) {
  return enter([&](Driver& d) {
    const std::shared_ptr<Stream> stream = d.stream(handle);
    const Event event = *d.events.at(event_handle);
    require(flags <= 1, "unknown flags");
    if (stream->capturing && event.work && !event.captured && flags == 0) {
      fail(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "a capturing stream waits for uncaptured work");
    }
    if (event.captured && stream == stream->context->legacy) {
      fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream waits for captured work");
    }
    ++d.counters.stream_waits;
    int64_t& skipped = d.settings.skipped_waits;
    if (skipped == 0) d.scheduler.enqueue(*stream, nullptr, event.work);
    if (skipped > 0) --skipped;
  });
}

CUDA_SIM_API CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return enter([&](Driver& d) {
    require(flags < 8, "unknown flags");
    out(event) = d.events.add(
        std::make_shared<Event>(Event{&d.current(), !(flags & CU_EVENT_DISABLE_TIMING)}));
  });
}

CUDA_SIM_API CUresult cuEventDestroy_v2(CUevent event) {
  return enter([&](Driver& d) {
    d.events.at(event);
    d.events.objects.erase(event);
  });
}

CUDA_SIM_API CUresult cuEventRecord(CUevent handle, CUstream stream_handle) {
  return enter([&](Driver& d) {
    const std::shared_ptr<Event> event = d.events.at(handle);
    const std::shared_ptr<Stream> stream = d.stream(stream_handle);
    if (event->context != stream->context) {
      fail(CUDA_ERROR_INVALID_HANDLE, "the event and the stream belong to different contexts");
    }
    event->work = d.scheduler.enqueue(*stream, nullptr);
    event->captured = stream->capturing;
    if (event->work->after.empty()) d.scheduler.finish(event->work);
  });
}

CUDA_SIM_API CUresult cuEventSynchronize(CUevent handle) {
  return enter([&](Driver& d) {
    const Event event = *observable(d, handle);
    ++d.counters.host_waits;
    d.scheduler.finish(event.work);
    event.context->check();
  });
}

CUDA_SIM_API CUresult cuEventQuery(CUevent handle) {
  return enter([&](Driver& d) {
    const Event event = *observable(d, handle);
    query(d, *event.context, event.work);
  });
}

CUDA_SIM_API CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return enter([&](Driver& d) {
    const Event events[] = {*observable(d, start), *observable(d, end)};
    for (const Event& event : events) {
      if (!event.work || !event.timed) fail(CUDA_ERROR_INVALID_HANDLE, "an event holds no time");
    }
    for (const Event& event : events) query(d, *event.context, event.work);
    const auto elapsed = events[1].work->finished - events[0].work->finished;
    out(milliseconds) = std::chrono::duration<float, std::milli>(elapsed).count();
  });
}

// Drivers before 12.8 have only this name.
CUDA_SIM_API CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime_v2(milliseconds, start, end);
}

CUDA_SIM_API CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return enter([&](Driver& d) {
    require(function != nullptr, "the function must not be null");
    // As in the real driver it has a thread of its own, which holds none of the waiter's locks.
    d.scheduler.enqueue(*d.stream(stream), [&d, function, data] {
      const Unlocked unlocked(d.mutex);
      std::thread([&] {
        host_thread().in_host_function = true;
        function(data);
      }).join();
      return true;
    });
  });
}
// NOLINTEND(readability-identifier-naming)
