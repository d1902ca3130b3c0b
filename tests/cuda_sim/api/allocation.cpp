// Entry points that allocate, free and describe memory.

#include <algorithm>
#include <cstring>

#include "cuda_sim/state.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace cuda_sim {
namespace {

using Kind = Allocation::Kind;

uint64_t free_bytes(const Driver& d, const Context& context) {
  return std::max<int64_t>(d.settings.memory_size - context.used_bytes, 0);
}

Allocation& adopt(Driver& d, Allocation& allocation) {
  allocation.owned = true;
  ++d.counters.allocations;
  ++d.counters.live_allocations;
  return allocation;
}

Allocation& allocate(Driver& d, Context& context, Kind kind, uint64_t size) {
  require(size > 0, "the size must not be zero");
  const uint64_t available = kind == Kind::Device ? free_bytes(d, context) : d.settings.memory_size;
  if (size > available) {
    fail(CUDA_ERROR_OUT_OF_MEMORY, "{} bytes are asked for and {} are free", size, available);
  }
  Allocation& allocation = adopt(d, d.memory.allocate(kind, size, context.device));
  if (kind == Kind::Device) context.used_bytes += size;
  return allocation;
}

Allocation& owned_at(Driver& d, uint64_t address) {
  Allocation* allocation = d.memory.find(address);
  if (!allocation || allocation->address != address || !allocation->owned) {
    fail(CUDA_ERROR_INVALID_VALUE, "{:#x} is not allocated, or is freed twice", address);
  }
  return *allocation;
}

/// Freeing waits for the device, except for memory from a pool.
void free_now(Driver& d, uint64_t address, Kind kind, Kind other_kind) {
  d.current();
  if (address == 0) return;
  const Allocation& found = owned_at(d, address);
  require(found.kind == kind || found.kind == other_kind, "another call frees this kind of memory");
  if (!found.pool) d.wait(d.contexts[found.device]);
  Allocation& allocation = owned_at(d, address);
  d.disown(allocation);
  d.memory.free(allocation);
}

void require_pools(const Driver& d) {
  if (!d.settings.memory_pools) fail(CUDA_ERROR_NOT_SUPPORTED, "memory_pools is set to zero");
}

/// Destroyed pools are kept, since their allocations may outlive them.
Pool& pool_of(Driver& d, CUmemoryPool handle) {
  require_pools(d);
  require(d.pools.objects.contains(handle) && !d.pools.at(handle)->destroyed, "not a live pool");
  return *d.pools.at(handle);
}

uint64_t allocate_in_order(Driver& d, Pool& pool, uint64_t size, Stream& stream) {
  if (size == 0) return 0;
  if (pool.limit != 0 && size > pool.limit - pool.used) {
    fail(CUDA_ERROR_OUT_OF_MEMORY, "the pool is limited to {} bytes", pool.limit);
  }
  Allocation& allocation = allocate(d, d.contexts[pool.device], Kind::Device, size);
  allocation.state = Allocation::State::Promised;
  allocation.pool = &pool;
  pool.most_used = std::max(pool.most_used, pool.used += size);
  const uint64_t address = allocation.address;
  d.scheduler
      .enqueue(stream,
               [&d, address] {
                 Allocation* found = d.memory.find(address);
                 if (found && found->state == Allocation::State::Promised) {
                   found->state = Allocation::State::Live;
                 }
                 return true;
               })
      ->survives_faults = true;
  return address;
}

/// The allocation that the host may still ask about.
Allocation* visible_at(Driver& d, uint64_t address) {
  Allocation* found = d.memory.find(address);
  return found && found->state != Allocation::State::Freed && (found->owned || !found->pool)
             ? found
             : nullptr;
}

/// With no `allocation`, writes the defaults of cuPointerGetAttributes.
void describe(Driver& d, const Allocation* allocation, uint64_t address,
              CUpointer_attribute attribute, void* data) {
  const Allocation a = allocation
                           ? Allocation{allocation->address, allocation->size, allocation->kind}
                           : Allocation{};
  const auto put = [&](auto value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some attributes are pointers.
    std::memcpy(&out(static_cast<char*>(data)), &value, sizeof(value));
  };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return put(allocation && !allocation->pool ? &d.contexts[allocation->device] : nullptr);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return put(!allocation ? 0 : int{a.on_host() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE});
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return put(allocation ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return put(a.kind == Kind::Device ? 0 : address);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return put(unsigned{a.kind == Kind::Managed});
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return put(allocation ? allocation->device : -2);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return put(a.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return put(a.size);
    default:
      fail(CUDA_ERROR_INVALID_VALUE, "pointer attribute {} is not simulated", int{attribute});
  }
}

}  // namespace
}  // namespace cuda_sim

using namespace cuda_sim;

CUDA_SIM_API CUresult cuMemGetInfo_v2(size_t* available, size_t* total) {
  return enter([&](Driver& d) {
    out(available) = free_bytes(d, d.current());
    out(total) = d.settings.memory_size;
  });
}

CUDA_SIM_API CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t size) {
  return enter(
      [&](Driver& d) { out(address) = allocate(d, d.current(), Kind::Device, size).address; });
}

CUDA_SIM_API CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned flags) {
  return enter([&](Driver& d) {
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, "unknown flags");
    out(address) = allocate(d, d.current(), Kind::Managed, size).address;
  });
}

CUDA_SIM_API CUresult cuMemFree_v2(CUdeviceptr address) {
  return enter([&](Driver& d) { free_now(d, address, Kind::Device, Kind::Managed); });
}

CUDA_SIM_API CUresult cuMemHostAlloc(void** pointer, size_t size, unsigned flags) {
  return enter([&](Driver& d) {
    require(flags < 8, "unknown flags");
    Context& context = d.current();
    out(pointer) = size == 0 ? nullptr : allocate(d, context, Kind::Pinned, size).bytes();
  });
}

CUDA_SIM_API CUresult cuMemAllocHost_v2(void** pointer, size_t size) {
  return cuMemHostAlloc(pointer, size, 0);
}

CUDA_SIM_API CUresult cuMemFreeHost(void* pointer) {
  const auto address = reinterpret_cast<uint64_t>(pointer);
  return enter([&](Driver& d) { free_now(d, address, Kind::Pinned, Kind::Pinned); });
}

CUDA_SIM_API CUresult cuMemHostRegister_v2(void* pointer, size_t size, unsigned flags) {
  return enter([&](Driver& d) {
    require(pointer && size > 0 && flags < 16, "an empty range or unknown flags");
    adopt(d, d.memory.register_host(reinterpret_cast<uint64_t>(pointer), size, d.current().device));
  });
}

CUDA_SIM_API CUresult cuMemHostUnregister(void* pointer) {
  const auto address = reinterpret_cast<uint64_t>(pointer);
  return enter([&](Driver& d) {
    if (!d.memory.find(address)) fail(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, "not registered");
    free_now(d, address, Kind::Registered, Kind::Registered);
  });
}

CUDA_SIM_API CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* pointer,
                                                   unsigned flags) {
  return enter([&](Driver& d) {
    d.current();
    const Allocation* allocation = visible_at(d, reinterpret_cast<uint64_t>(pointer));
    require(allocation && allocation->on_host() && flags == 0, "the memory is not pinned");
    out(address) = reinterpret_cast<uint64_t>(pointer);
  });
}

CUDA_SIM_API CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return enter([&](Driver& d) {
    require_pools(d);
    out(pool) = d.default_pools[d.context_of(device).device];
  });
}

CUDA_SIM_API CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return cuDeviceGetDefaultMemPool(pool, device);
}

CUDA_SIM_API CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return enter([&](Driver& d) {
    require_pools(d);
    const CUmemPoolProps& p = out(properties);
    require(p.allocType == CU_MEM_ALLOCATION_TYPE_PINNED && !p.win32SecurityAttributes &&
                p.location.type == CU_MEM_LOCATION_TYPE_DEVICE && std::ranges::max(p.reserved) == 0,
            "a pool is of pinned memory on a device, and its reserved bytes are zero");
    const int device = d.context_of(p.location.id).device;
    out(pool) = d.pools.add(std::make_shared<Pool>(Pool{device, p.maxSize}));
  });
}

CUDA_SIM_API CUresult cuMemPoolDestroy(CUmemoryPool handle) {
  return enter([&](Driver& d) {
    Pool& pool = pool_of(d, handle);
    require(handle != d.default_pools[pool.device], "a default pool cannot be destroyed");
    pool.destroyed = true;
  });
}

CUDA_SIM_API CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t /*bytes_to_keep*/) {
  return enter([&](Driver& d) { pool_of(d, handle); });
}

CUDA_SIM_API CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute,
                                            void* value) {
  return enter([&](Driver& d) {
    Pool& pool = pool_of(d, handle);
    if (attribute >= 1 && attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
      pool.reuse[attribute - 1] = out(static_cast<int*>(value));
    } else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
      pool.release_threshold = out(static_cast<uint64_t*>(value));
    } else {
      require(attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH ||
                  attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH,
              "this pool attribute cannot be set");
      require(out(static_cast<uint64_t*>(value)) == 0, "a high-water mark can only be reset");
      pool.most_used = pool.used;
    }
  });
}

CUDA_SIM_API CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute,
                                            void* value) {
  return enter([&](Driver& d) {
    const Pool& pool = pool_of(d, handle);
    require(attribute >= 1 && attribute <= CU_MEMPOOL_ATTR_USED_MEM_HIGH, "unknown pool attribute");
    const uint64_t sizes[] = {pool.release_threshold, pool.used, pool.most_used, pool.used,
                              pool.most_used};
    if (attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
      out(static_cast<int*>(value)) = pool.reuse[attribute - 1];
    } else {
      out(static_cast<uint64_t*>(value)) = sizes[attribute - CU_MEMPOOL_ATTR_RELEASE_THRESHOLD];
    }
  });
}

CUDA_SIM_API CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t size, CUmemoryPool pool,
                                              CUstream stream) {
  return enter([&](Driver& d) {
    out(address) = allocate_in_order(d, pool_of(d, pool), size, *d.stream(stream));
  });
}

CUDA_SIM_API CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream handle) {
  return enter([&](Driver& d) {
    const std::shared_ptr<Stream> stream = d.stream(handle);
    Pool& pool = pool_of(d, d.default_pools[stream->context->device]);
    out(address) = allocate_in_order(d, pool, size, *stream);
  });
}

CUDA_SIM_API CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  return enter([&](Driver& d) {
    require_pools(d);
    const std::shared_ptr<Stream> stream = d.stream(handle);
    if (address == 0) return;
    Allocation& allocation = owned_at(d, address);
    require(allocation.kind == Kind::Device, "only device memory is freed in stream order");
    const auto release = [&d, &allocation] {
      d.memory.free(allocation);
      return true;
    };
    d.disown(allocation);
    d.scheduler.enqueue(*stream, release)->survives_faults = true;
  });
}

CUDA_SIM_API CUresult cuMemGetAddressRange_v2(CUdeviceptr* start, size_t* size,
                                              CUdeviceptr address) {
  return enter([&](Driver& d) {
    d.current();
    const Allocation* allocation = visible_at(d, address);
    if (!allocation) fail(CUDA_ERROR_NOT_FOUND, "{:#x} is not allocated", address);
    if (start) *start = allocation->address;
    if (size) *size = allocation->size;
  });
}

CUDA_SIM_API CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute,
                                            CUdeviceptr address) {
  return enter([&](Driver& d) {
    const Allocation* allocation = visible_at(d, address);
    require(allocation != nullptr, "the driver does not know this pointer");
    require(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || allocation->kind != Kind::Device,
            "device memory has no host pointer");
    describe(d, allocation, address, attribute, data);
  });
}

CUDA_SIM_API CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes,
                                             void** data, CUdeviceptr address) {
  return enter([&](Driver& d) {
    for (unsigned n = 0; n < count; ++n) {
      describe(d, visible_at(d, address), address, out(attributes + n), out(data + n));
    }
  });
}
// NOLINTEND(readability-identifier-naming)
