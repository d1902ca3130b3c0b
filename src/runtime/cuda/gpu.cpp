#include "runtime/cuda/gpu.h"

#include <fmt/core.h>

#include <array>
#include <map>

#include "runtime/cpu/cpu_device.h"
#include "runtime/cuda/copy_kernel.h"
#include "runtime/cuda/launch.h"

namespace lanewise::runtime::cuda {
namespace {

std::mutex registry_mutex;
/// Never destroyed, since other libraries drop their views after our destructors have run.
std::map<int, Gpu*>& registry = *new std::map<int, Gpu*>();

}  // namespace

Gpu::Gpu(int ordinal) : Device(/*is_host=*/false), card(ordinal), pool(card), streams(card) {}

Gpu& Gpu::get(int ordinal) {
  if (const int count = device_count(); ordinal < 0 || ordinal >= count) {
    throw DriverError(fmt::format("there is no cuda:{}: the driver finds {} GPU{}", ordinal, count,
                                  count == 1 ? "" : "s"));
  }
  const std::scoped_lock lock(registry_mutex);
  if (!registry.contains(ordinal)) registry.emplace(ordinal, new Gpu(ordinal));
  return *registry[ordinal];
}

std::vector<Gpu*> Gpu::in_use() {
  std::vector<Gpu*> gpus;
  if (is_inherited()) return gpus;
  const std::scoped_lock lock(registry_mutex);
  for (const auto& [ordinal, gpu] : registry) gpus.push_back(gpu);
  return gpus;
}

std::byte* Gpu::allocate(std::size_t bytes) {
  const Card::Scope scope(card);
  if (pool.should_drain()) pool.drain();
  std::byte* data = pool.allocate(bytes, our_stream());
  if (bytes != 0) LW_CUDA(cuMemsetD8Async, address_of(data), 0, bytes, our_stream());
  return data;
}

void Gpu::release(std::byte* data, std::size_t /*bytes*/) noexcept {
  card.quietly([&] { pool.free(data, our_stream()); });
}

void Gpu::run(runtime::Launch& launch, const abi::Task& task, const Word* arguments,
              const std::int64_t* box, Word* /*results*/) noexcept {
  static_cast<Launch&>(launch).queue(task, arguments, box[1]);
}

Log& Gpu::log() {
  const std::scoped_lock lock(mutex_);
  if (!log_) log_ = std::make_unique<Log>(card, pool);
  return *log_;
}

Module& Gpu::copy_module() {
  const std::scoped_lock lock(mutex_);
  if (!copy_module_) copy_module_ = std::make_unique<Module>(card, kCopyPtx);
  return *copy_module_;
}

std::byte* ManagedMemory::allocate(std::size_t bytes) { return gpu.allocate(bytes); }

void ManagedMemory::release(std::byte* data, std::size_t bytes) noexcept {
  gpu.release(data, bytes);
}

void ManagedMemory::run(runtime::Launch& launch, const abi::Task& task, const Word* arguments,
                        const std::int64_t* box, Word* results) noexcept {
  gpu.run(launch, task, arguments, box, results);
}

void ManagedMemory::synchronize() { gpu.synchronize(); }

Device& Place::device() const {
  if (gpu == nullptr) return cpu::device();
  return is_managed ? static_cast<Device&>(gpu->managed) : *gpu;
}

Place Place::of(Device& device) {
  if (device.is_host()) return {};
  if (auto* managed = dynamic_cast<ManagedMemory*>(&device)) return {&managed->gpu, true};
  return {static_cast<Gpu*>(&device)};
}

std::optional<Place> Place::of(const void* pointer) {
  unsigned memory_type = 0;
  unsigned is_managed = 0;
  int ordinal = 0;
  std::array attributes{kPointerMemoryType, kPointerIsManaged, kPointerOrdinal};
  std::array<void*, 3> answers{&memory_type, &is_managed, &ordinal};
  LW_CUDA(cuPointerGetAttributes, attributes.size(), attributes.data(), answers.data(),
          address_of(pointer));
  if (memory_type == 0) return std::nullopt;
  if (is_managed == 0 && memory_type == kHostMemory) return Place{};
  return Place{&Gpu::get(ordinal), is_managed != 0};
}

}  // namespace lanewise::runtime::cuda
