// Everything that the driver remembers, and the way in that all entry points share.

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cuda_sim/error.h"
#include "cuda_sim/memory.h"
#include "cuda_sim/ptx/program.h"
#include "cuda_sim/streams.h"

#define CUDA_SIM_API extern "C" __attribute__((visibility("default")))

namespace cuda_sim {

constexpr int kMaxDevices = 8;
constexpr int kMaxThreadsPerBlock = 1024;
constexpr int kMaxBlockDepth = 64;
constexpr int kMaxGridHeight = 65535;
constexpr int kSharedBytesPerBlock = 48 << 10;

struct Settings {
  int64_t device_count = 2;
  int64_t compute_capability = 90;
  int64_t driver_version = 13000;
  int64_t memory_size = int64_t{2} << 30;
  int64_t multiprocessors = 2;
  int64_t memory_pools = 1;
  int64_t skipped_waits = 0;  ///< Negative for all.

  int threads_per_multiprocessor() const { return compute_capability < 80 ? 1024 : 2048; }
  int blocks_per_multiprocessor() const { return compute_capability < 80 ? 16 : 32; }
  int shared_bytes_per_multiprocessor() const { return (compute_capability < 80 ? 64 : 227) << 10; }
};

struct Counters {
  int64_t launches = 0;
  int64_t instructions = 0;
  int64_t host_waits = 0;
  int64_t stream_waits = 0;
  int64_t modules_loaded = 0;
  int64_t allocations = 0;
  int64_t live_allocations = 0;
  int64_t bytes_to_device = 0;
  int64_t bytes_to_host = 0;
  int64_t bytes_on_device = 0;
};

struct Event {
  Context* context;
  bool timed;
  bool captured = false;
  WorkPtr work;
};

struct Pool {
  int device = 0;
  uint64_t limit = 0;
  uint64_t used = 0;
  uint64_t most_used = 0;
  uint64_t release_threshold = 0;
  std::array<int, 3> reuse{1, 1, 1};
  bool destroyed = false;
};

/// Queued launches share it with its handle, so it outlives cuModuleUnload if it must.
struct Module {
  ~Module();

  Context* context = nullptr;
  ptx::Program program;
  std::map<std::string, CUfunction> kernels;
};

struct Kernel {
  Context* context;
  std::shared_ptr<Module> module;
  const ptx::Function* function;
  int static_shared;
  int max_dynamic_shared;
};

/// Handles are numbers that are never used twice, so a stale one is always refused.
template <class Handle, class T>
struct Handles {
  Handle add(std::shared_ptr<T> object) {
    const auto handle = reinterpret_cast<Handle>(next += 16);
    objects[handle] = std::move(object);
    return handle;
  }
  std::shared_ptr<T> at(Handle handle) const {
    const auto found = objects.find(handle);
    if (found != objects.end()) return found->second;
    fail(CUDA_ERROR_INVALID_HANDLE, "{} is not a live {}", static_cast<void*>(handle), noun);
  }
  void remove_all(const Context& context) {
    std::erase_if(objects, [&](const auto& entry) { return entry.second->context == &context; });
  }

  const char* noun;
  uintptr_t next;
  std::map<Handle, std::shared_ptr<T>> objects;
};

struct Driver {
  Driver();

  Context& context_of(CUdevice device);
  Context& context_of(CUcontext handle);
  /// The calling thread's context, which must be usable.
  Context& current();
  /// Resolves the default streams' handles too. The stream's context must be usable.
  std::shared_ptr<Stream> stream(CUstream handle);
  /// The host blocks until these are done, and learns of any fault.
  void wait(Stream& stream);
  void wait(Context& context);
  /// Takes an allocation off the books. Its memory may be freed later, in stream order.
  void disown(Allocation& allocation);

  std::mutex mutex;
  bool initialized = false;
  Settings settings;
  Counters counters;
  std::string ptx_folder;
  Memory memory;
  Scheduler scheduler{mutex};
  std::array<Context, kMaxDevices> contexts;
  std::array<CUmemoryPool, kMaxDevices> default_pools{};
  Handles<CUstream, Stream> streams{"stream", uintptr_t{1} << 40};
  Handles<CUevent, Event> events{"event", uintptr_t{2} << 40};
  Handles<CUmodule, Module> modules{"module", uintptr_t{3} << 40};
  Handles<CUfunction, Kernel> kernels{"function", uintptr_t{4} << 40};
  Handles<CUmemoryPool, Pool> pools{"memory pool", uintptr_t{5} << 40};
};

struct HostThread {
  std::vector<Context*> contexts;
  std::array<std::shared_ptr<Stream>, kMaxDevices> default_streams;
  std::string last_error;
  CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  bool in_host_function = false;
};

Driver& driver();
HostThread& host_thread();

/// Runs an entry point under the lock, and turns what it throws into its result.
CUresult enter(const std::function<void(Driver&)>& body, bool needs_init = true);

/// Throws an invalid-value error unless `condition` holds.
void require(bool condition, const char* requirement);

template <class T>
T& out(T* pointer) {
  require(pointer != nullptr, "a pointer argument must not be null");
  return *pointer;
}

}  // namespace cuda_sim
