// Entry points for errors, devices and contexts.

#include <cstdio>

#include "cuda_sim/state.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace cuda_sim {
namespace {

CUresult describe(CUresult error, const char** text, bool by_name) {
  if (!text) return CUDA_ERROR_INVALID_VALUE;
  *text = nullptr;
#define ERROR(name, code, description) \
  if (error == name) *text = by_name ? #name : description;
#include "cuda_sim/errors.def"
#undef ERROR
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

int attribute_of(const Settings& settings, CUdevice device, CUdevice_attribute attribute) {
  const std::pair<CUdevice_attribute, int64_t> values[] = {
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kMaxThreadsPerBlock},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, kMaxThreadsPerBlock},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, kMaxThreadsPerBlock},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, kMaxBlockDepth},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, kMaxGridHeight},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, kMaxGridHeight},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, kSharedBytesPerBlock},
      {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 64 << 10},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_PITCH, INT32_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 64 << 10},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'000'000},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, settings.multiprocessors},
      {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 0},
      {CU_DEVICE_ATTRIBUTE_INTEGRATED, 0},
      {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 0},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 1},
      {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device + 1},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 4 << 20},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, settings.threads_per_multiprocessor()},
      {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, settings.compute_capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, settings.compute_capability % 10},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
       settings.shared_bytes_per_multiprocessor()},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 64 << 10},
      {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED, 0},
      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 1},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 0},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
       settings.shared_bytes_per_multiprocessor()},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, settings.blocks_per_multiprocessor()},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, settings.memory_pools},
  };
  for (const auto& [key, value] : values) {
    if (key == attribute) return value;
  }
  fail(CUDA_ERROR_INVALID_VALUE, "device attribute {} is not simulated", int{attribute});
}

/// Destroys all that belongs to a context, as its last release does.
void reset(Driver& d, Context& context) {
  d.scheduler.finish(context);
  for (Allocation* allocation : d.memory.owned_by(context.device)) {
    if (allocation->pool) continue;  // Pools belong to the device.
    d.disown(*allocation);
    d.memory.free(*allocation);
  }
  d.streams.remove_all(context);
  d.events.remove_all(context);
  d.kernels.remove_all(context);
  d.modules.remove_all(context);
  context.fault = {};
}

CUcontext top_context() {
  const std::vector<Context*>& stack = host_thread().contexts;
  return stack.empty() ? nullptr : reinterpret_cast<CUcontext>(stack.back());
}

}  // namespace
}  // namespace cuda_sim

using namespace cuda_sim;

CUDA_SIM_API CUresult cuGetErrorName(CUresult error, const char** text) {
  return describe(error, text, true);
}

CUDA_SIM_API CUresult cuGetErrorString(CUresult error, const char** text) {
  return describe(error, text, false);
}

CUDA_SIM_API CUresult cuInit(unsigned flags) {
  const auto initialize = [&](Driver& d) {
    require(flags == 0, "the flags must be zero");
    if (d.settings.device_count == 0) fail(CUDA_ERROR_NO_DEVICE, "device_count is set to zero");
    d.initialized = true;
  };
  return enter(initialize, false);
}

CUDA_SIM_API CUresult cuDriverGetVersion(int* version) {
  return enter([&](Driver& d) { out(version) = d.settings.driver_version; }, false);
}

CUDA_SIM_API CUresult cuDeviceGetCount(int* count) {
  return enter([&](Driver& d) { out(count) = d.settings.device_count; });
}

CUDA_SIM_API CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return enter([&](Driver& d) { out(device) = d.context_of(ordinal).device; });
}

CUDA_SIM_API CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return enter([&](Driver& d) {
    require(length > 0, "the length must be positive");
    std::snprintf(&out(name), length, "Simulated GPU %d", d.context_of(device).device);
  });
}

CUDA_SIM_API CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute,
                                           CUdevice device) {
  return enter([&](Driver& d) {
    out(value) = attribute_of(d.settings, d.context_of(device).device, attribute);
  });
}

CUDA_SIM_API CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return enter([&](Driver& d) {
    d.context_of(device);
    out(bytes) = d.settings.memory_size;
  });
}

CUDA_SIM_API CUresult cuDeviceCanAccessPeer(int* can_access, CUdevice device, CUdevice peer) {
  return enter([&](Driver& d) {
    d.context_of(device);
    d.context_of(peer);
    out(can_access) = 0;
  });
}

CUDA_SIM_API CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  return enter([&](Driver& d) {
    Context& context = d.context_of(device);
    out(handle) = reinterpret_cast<CUcontext>(&context);
    ++context.references;
  });
}

CUDA_SIM_API CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return enter([&](Driver& d) {
    Context& context = d.context_of(device);
    if (context.references == 0) fail(CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
    if (--context.references == 0) reset(d, context);
  });
}

CUDA_SIM_API CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  return enter([&](Driver& d) { reset(d, d.context_of(device)); });
}

CUDA_SIM_API CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return enter([&](Driver& d) {
    out(active) = d.context_of(device).references > 0;
    out(flags) = 0;
  });
}

CUDA_SIM_API CUresult cuCtxGetCurrent(CUcontext* handle) {
  return enter([&](Driver&) { out(handle) = top_context(); });
}

CUDA_SIM_API CUresult cuCtxSetCurrent(CUcontext handle) {
  return enter([&](Driver& d) {
    std::vector<Context*>& stack = host_thread().contexts;
    Context* context = handle ? &d.context_of(handle) : nullptr;
    if (!stack.empty()) stack.pop_back();
    if (context) stack.push_back(context);
  });
}

CUDA_SIM_API CUresult cuCtxPushCurrent_v2(CUcontext handle) {
  return enter([&](Driver& d) { host_thread().contexts.push_back(&d.context_of(handle)); });
}

CUDA_SIM_API CUresult cuCtxPopCurrent_v2(CUcontext* handle) {
  return enter([&](Driver&) {
    if (!top_context()) fail(CUDA_ERROR_INVALID_CONTEXT, "this thread has no context to pop");
    if (handle) *handle = top_context();
    host_thread().contexts.pop_back();
  });
}

CUDA_SIM_API CUresult cuCtxGetDevice(CUdevice* device) {
  return enter([&](Driver& d) { out(device) = d.context_of(top_context()).device; });
}

CUDA_SIM_API CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return enter([&](Driver& d) {
    require(limit == CU_LIMIT_STACK_SIZE, "this limit is not simulated");
    out(value) = d.current().stack_limit;
  });
}

CUDA_SIM_API CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return enter([&](Driver& d) {
    require(limit == CU_LIMIT_STACK_SIZE, "this limit is not simulated");
    d.wait(d.current());
    d.current().stack_limit = value;
  });
}

CUDA_SIM_API CUresult cuCtxSynchronize() {
  return enter([&](Driver& d) { d.wait(d.current()); });
}
// NOLINTEND(readability-identifier-naming)
