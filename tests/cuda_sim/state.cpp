#include "cuda_sim/state.h"

#include <pthread.h>

namespace cuda_sim {
namespace {

constexpr uintptr_t kLegacyStream = 1;
constexpr uintptr_t kPerThreadStream = 2;

bool forked = false;

void refuse_capture(const Stream& stream) {
  if (stream.capturing) {
    fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the host waits for a stream that is capturing");
  }
}

}  // namespace

Module::~Module() {
  for (const auto& [name, variable] : program.variables) driver().memory.free(*variable);
}

Driver::Driver() {
  for (int device = 0; device < kMaxDevices; ++device) {
    contexts[device].device = device;
    contexts[device].legacy = contexts[device].new_stream(true);
    default_pools[device] = pools.add(std::make_shared<Pool>(Pool{device}));
  }
  pthread_atfork(nullptr, nullptr, [] { forked = driver().initialized; });
}

Context& Driver::context_of(CUdevice device) {
  if (device < 0 || device >= settings.device_count) {
    fail(CUDA_ERROR_INVALID_DEVICE, "there is no device {}", device);
  }
  return contexts[device];
}

Context& Driver::context_of(CUcontext handle) {
  for (Context& context : contexts) {
    if (reinterpret_cast<CUcontext>(&context) == handle) return context;
  }
  fail(CUDA_ERROR_INVALID_CONTEXT, "{} is not a context", static_cast<void*>(handle));
}

Context& Driver::current() {
  const std::vector<Context*>& stack = host_thread().contexts;
  if (stack.empty()) fail(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
  stack.back()->check();
  return *stack.back();
}

std::shared_ptr<Stream> Driver::stream(CUstream handle) {
  const auto number = reinterpret_cast<uintptr_t>(handle);
  if (number <= kLegacyStream) return current().legacy;
  if (number == kPerThreadStream) {
    std::shared_ptr<Stream>& own = host_thread().default_streams[current().device];
    return own ? own : own = current().new_stream(true);
  }
  std::shared_ptr<Stream> found = streams.at(handle);
  found->context->check();
  return found;
}

void Driver::wait(Stream& stream) {
  refuse_capture(stream);
  ++counters.host_waits;
  scheduler.finish(scheduler.mark(stream));
  stream.context->check();
}

void Driver::wait(Context& context) {
  for (const std::shared_ptr<Stream>& stream : context.streams) refuse_capture(*stream);
  ++counters.host_waits;
  scheduler.finish(context);
  context.check();
}

void Driver::disown(Allocation& allocation) {
  allocation.owned = false;
  --counters.live_allocations;
  if (allocation.kind == Allocation::Kind::Device) {
    contexts[allocation.device].used_bytes -= allocation.size;
  }
  if (allocation.pool) allocation.pool->used -= allocation.size;
}

// Neither is ever destroyed, since deleters call the driver while the process or a thread exits.
Driver& driver() {
  static Driver* const kDriver = new Driver;
  return *kDriver;
}

HostThread& host_thread() {
  thread_local HostThread* const kThread = new HostThread;
  return *kThread;
}

CUresult enter(const std::function<void(Driver&)>& body, bool needs_init) {
  try {
    if (forked) fail(CUDA_ERROR_NOT_INITIALIZED, "the driver does not survive a fork");
    if (host_thread().in_host_function) {
      fail(CUDA_ERROR_NOT_PERMITTED, "a host function calls the driver");
    }
    Driver& state = driver();
    const std::lock_guard lock(state.mutex);
    if (needs_init && !state.initialized) fail(CUDA_ERROR_NOT_INITIALIZED, "cuInit comes first");
    body(state);
    return CUDA_SUCCESS;
  } catch (const Error& error) {
    host_thread().last_error = error.message;
    return error.code;
  } catch (const std::bad_alloc&) {
    host_thread().last_error = "the host is out of memory";
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

void require(bool condition, const char* requirement) {
  if (!condition) fail(CUDA_ERROR_INVALID_VALUE, "{}", requirement);
}

}  // namespace cuda_sim
