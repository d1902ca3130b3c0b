// Entry points that copy and fill memory. They wait for the device exactly when the driver's manual
// says that they do, and return early whenever it allows.

#include <algorithm>
#include <cstring>

#include "cuda_sim/state.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace cuda_sim {
namespace {

/// One end of a copy.
struct Side {
  uint64_t address;
  CUmemorytype claimed;
  uint64_t pitch = 0;
  bool pageable = false;
  bool on_host = false;
};

Side host(const void* pointer) { return {reinterpret_cast<uint64_t>(pointer), CU_MEMORYTYPE_HOST}; }
Side device(CUdeviceptr address) { return {address, CU_MEMORYTYPE_DEVICE}; }
Side unified(CUdeviceptr address) { return {address, CU_MEMORYTYPE_UNIFIED}; }

void classify(Driver& d, Side& side, uint64_t width, uint64_t height) {
  require(height == 1 || side.pitch >= width, "a pitch is less than the width");
  require(side.pitch <= INT32_MAX, "a pitch is too large");
  const Allocation* allocation = d.memory.find(side.address);
  side.pageable = !allocation && !d.memory.is_reserved(side.address);
  side.on_host = side.pageable || (allocation && allocation->on_host());
  if (side.pageable) {
    return require(side.address != 0 && side.claimed != CU_MEMORYTYPE_DEVICE,
                   "a host pointer is given for device memory");
  }
  require(allocation && allocation->holds(side.address, side.pitch * (height - 1) + width),
          "the range is not within one allocation");
  require(allocation->state != Allocation::State::Freed, "use after free");
  require(side.claimed != CU_MEMORYTYPE_HOST || allocation->kind != Allocation::Kind::Device,
          "a device pointer is given for host memory");
}

void move_rows(Memory& memory, const Side& to, const Side& from, uint64_t width, uint64_t height) {
  const auto bytes = [&](const Side& side) {
    return side.pageable ? reinterpret_cast<std::byte*>(side.address)
                         : memory.bytes(side.address, side.pitch * (height - 1) + width);
  };
  std::byte* target = bytes(to);
  const std::byte* source = bytes(from);
  for (uint64_t row = 0; row < height; ++row) {
    std::memmove(target + row * to.pitch, source + row * from.pitch, width);
  }
}

enum class Call : uint8_t { Synchronous, Asynchronous };

void copy(Driver& d, Side to, Side from, uint64_t width, uint64_t height, CUstream handle,
          Call call) {
  d.current();
  const std::shared_ptr<Stream> stream = d.stream(handle);
  if (width == 0 || height == 0) return;
  classify(d, to, width, height);
  classify(d, from, width, height);
  const bool synchronous = call == Call::Synchronous;
  const bool waits = to.pageable || (to.on_host && from.on_host) ||
                     (synchronous && (to.on_host || (from.on_host && !from.pageable)));
  if (waits && stream->capturing) d.wait(*stream);  // Fails before anything is queued.

  std::shared_ptr<std::byte[]> staged;
  if (from.pageable && !waits) {
    if (synchronous) d.wait(*stream);
    staged = std::make_shared_for_overwrite<std::byte[]>(width * height);
    const Side buffer{reinterpret_cast<uint64_t>(staged.get()), CU_MEMORYTYPE_HOST, width, true,
                      true};
    move_rows(d.memory, buffer, from, width, height);
    from = buffer;
  }
  d.scheduler.enqueue(*stream, [&d, to, from, width, height, staged] {
    move_rows(d.memory, to, from, width, height);
    return true;
  });
  if (!to.on_host)
    (from.on_host ? d.counters.bytes_to_device : d.counters.bytes_on_device) += width * height;
  if (to.on_host && !from.on_host) d.counters.bytes_to_host += width * height;
  if (waits) d.wait(*stream);
}

CUresult copy_now(Side to, Side from, size_t size) {
  return enter([&](Driver& d) { copy(d, to, from, size, 1, nullptr, Call::Synchronous); });
}

CUresult copy_later(Side to, Side from, size_t size, CUstream stream) {
  return enter([&](Driver& d) { copy(d, to, from, size, 1, stream, Call::Asynchronous); });
}

Side corner(CUmemorytype type, const void* pointer, CUdeviceptr address, size_t x, size_t y,
            size_t pitch) {
  require(
      type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED,
      "this memory type is not simulated");
  const uint64_t start = type == CU_MEMORYTYPE_HOST ? reinterpret_cast<uint64_t>(pointer) : address;
  return {start + y * pitch + x, type, pitch};
}

CUresult copy_rectangle(const CUDA_MEMCPY2D* description, CUstream stream, Call call) {
  return enter([&](Driver& d) {
    const CUDA_MEMCPY2D& c = out(description);
    copy(d, corner(c.dstMemoryType, c.dstHost, c.dstDevice, c.dstXInBytes, c.dstY, c.dstPitch),
         corner(c.srcMemoryType, c.srcHost, c.srcDevice, c.srcXInBytes, c.srcY, c.srcPitch),
         c.WidthInBytes, c.Height, stream, call);
  });
}

template <class T>
CUresult fill(CUdeviceptr address, T value, size_t count, CUstream handle, Call call) {
  return enter([&](Driver& d) {
    d.current();
    const std::shared_ptr<Stream> stream = d.stream(handle);
    if (count == 0) return;
    require(address % sizeof(T) == 0, "the address is misaligned");
    Side side = device(address);
    classify(d, side, count * sizeof(T), 1);
    d.scheduler.enqueue(*stream, [&d, address, value, count] {
      std::fill_n(reinterpret_cast<T*>(d.memory.bytes(address, count * sizeof(T))), count, value);
      return true;
    });
    if (call == Call::Synchronous && side.on_host) d.wait(*stream);
  });
}

}  // namespace
}  // namespace cuda_sim

using namespace cuda_sim;

CUDA_SIM_API CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return copy_now(unified(to), unified(from), size);
}

CUDA_SIM_API CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size,
                                    CUstream stream) {
  return copy_later(unified(to), unified(from), size, stream);
}

CUDA_SIM_API CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t size) {
  return copy_now(device(to), host(from), size);
}

CUDA_SIM_API CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t size,
                                           CUstream stream) {
  return copy_later(device(to), host(from), size, stream);
}

CUDA_SIM_API CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t size) {
  return copy_now(host(to), device(from), size);
}

CUDA_SIM_API CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t size,
                                           CUstream stream) {
  return copy_later(host(to), device(from), size, stream);
}

CUDA_SIM_API CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return copy_now(device(to), device(from), size);
}

CUDA_SIM_API CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size,
                                           CUstream stream) {
  return copy_later(device(to), device(from), size, stream);
}

CUDA_SIM_API CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D* description) {
  return copy_rectangle(description, nullptr, Call::Synchronous);
}

CUDA_SIM_API CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* description, CUstream stream) {
  return copy_rectangle(description, stream, Call::Asynchronous);
}

CUDA_SIM_API CUresult cuMemsetD8_v2(CUdeviceptr address, unsigned char value, size_t count) {
  return fill(address, value, count, nullptr, Call::Synchronous);
}

CUDA_SIM_API CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t count,
                                      CUstream stream) {
  return fill(address, value, count, stream, Call::Asynchronous);
}

CUDA_SIM_API CUresult cuMemsetD16_v2(CUdeviceptr address, unsigned short value, size_t count) {
  return fill(address, value, count, nullptr, Call::Synchronous);
}

CUDA_SIM_API CUresult cuMemsetD16Async(CUdeviceptr address, unsigned short value, size_t count,
                                       CUstream stream) {
  return fill(address, value, count, stream, Call::Asynchronous);
}

CUDA_SIM_API CUresult cuMemsetD32_v2(CUdeviceptr address, unsigned value, size_t count) {
  return fill(address, value, count, nullptr, Call::Synchronous);
}

CUDA_SIM_API CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, size_t count,
                                       CUstream stream) {
  return fill(address, value, count, stream, Call::Asynchronous);
}

// NOLINTEND(readability-identifier-naming)
