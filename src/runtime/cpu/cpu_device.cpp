#include "runtime/cpu/cpu_device.h"

#include "runtime/cpu/memory.h"
#include "runtime/cpu/run_task.h"

namespace lanewise::runtime::cpu {
namespace {

class CpuDevice final : public Device {
 public:
  constexpr CpuDevice() : Device(/*is_host=*/true) {}

  std::byte* allocate(std::size_t bytes) noexcept override { return allocate_zeroed(bytes); }
  void release(std::byte* data, std::size_t bytes) noexcept override { deallocate(data, bytes); }
  void run(Launch& launch, const abi::Task& task, const Word* arguments, const std::int64_t* box,
           Word* results) noexcept override {
    run_task(launch, task, arguments, box, results);
  }
  void synchronize() override {}
};

constinit CpuDevice the_device;

}  // namespace

Device& device() { return the_device; }

}  // namespace lanewise::runtime::cpu
