#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/cuda/card.h"
#include "runtime/cuda/log.h"
#include "runtime/cuda/module.h"
#include "runtime/cuda/pool.h"
#include "runtime/cuda/streams.h"
#include "runtime/device.h"

namespace lanewise::runtime::cuda {

class Gpu;

/// Where some memory is.
struct Place {
  /// Asks the driver. Empty if it does not know the memory, as with the host's pageable kind.
  static std::optional<Place> of(const void* pointer);
  static Place of(Device& device);

  [[nodiscard]] Device& device() const;

  Gpu* gpu = nullptr;       ///< Null for the host, pinned or not.
  bool is_managed = false;  ///< The host can reach it too, while the GPU has no work on it.
};

/// The device of imported managed memory. In all but its identity, it is the GPU.
class ManagedMemory final : public Device {
 public:
  explicit ManagedMemory(Gpu& gpu) : Device(/*is_host=*/false), gpu(gpu) {}

  std::byte* allocate(std::size_t bytes) override;
  void release(std::byte* data, std::size_t bytes) noexcept override;
  void run(runtime::Launch& launch, const abi::Task& task, const Word* arguments,
           const std::int64_t* box, Word* results) noexcept override;
  void synchronize() override;

  Gpu& gpu;
};

/// A CUDA device. Its arrays are allocated, copied and freed on `our_stream()`, and that stream is
/// tied to every launch on another.
class Gpu final : public Device {
 public:
  /// Throws `DriverError` if there is no such GPU.
  static Gpu& get(int ordinal);
  /// Null for the host.
  static Gpu* from(Device& device) { return Place::of(device).gpu; }
  /// Those that `get` has returned. Asking does not load the driver.
  static std::vector<Gpu*> in_use();

  /// Throws `OutOfMemory` or `DriverError` in place of returning null.
  std::byte* allocate(std::size_t bytes) override;
  void release(std::byte* data, std::size_t bytes) noexcept override;
  void run(runtime::Launch& launch, const abi::Task& task, const Word* arguments,
           const std::int64_t* box, Word* results) noexcept override;
  void synchronize() override { streams.wait(our_stream()); }

  /// These two are made when first needed.
  Log& log();
  Module& copy_module();

  const Card card;
  Pool pool;
  Streams streams;
  ManagedMemory managed{*this};

 private:
  explicit Gpu(int ordinal);
  ~Gpu() = default;

  std::mutex mutex_;
  std::unique_ptr<Log> log_;
  std::unique_ptr<Module> copy_module_;
};

}  // namespace lanewise::runtime::cuda
