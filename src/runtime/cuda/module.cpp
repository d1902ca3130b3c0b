#include "runtime/cuda/module.h"

#include <algorithm>
#include <array>

#include "runtime/device_abi.h"

namespace lanewise::runtime::cuda {
namespace {

/// Enough that blocks of uneven length even out, and few enough that what a block does only once,
/// such as adding to a reduction, costs little.
constexpr std::int64_t kWaves = 8;

/// The driver cannot work out what recursion needs. The limit is the whole context's, so it only
/// ever goes up.
void reserve_stack(Function function, int recursion_bytes) {
  int frame_bytes = 0;
  std::size_t limit = 0;
  LW_CUDA(cuFuncGetAttribute, &frame_bytes, kLocalBytes, function);
  LW_CUDA(cuCtxGetLimit, &limit, kStackLimit);
  const std::size_t needed = static_cast<std::size_t>(frame_bytes) + recursion_bytes;
  if (limit < needed) LW_CUDA(cuCtxSetLimit, kStackLimit, needed);
}

}  // namespace

Module::Module(const Card& card, const std::string& ptx, int stack_bytes)
    : card_(card), stack_bytes_(stack_bytes) {
  const Card::Scope scope(card);
  std::array<char, 4096> log{};
  std::array options{kJitErrorLog, kJitErrorLogSize};
  std::array<void*, 2> values{log.data(), std::bit_cast<void*>(log.size() - 1)};
  const int status = driver().cuModuleLoadDataEx(&handle_, ptx.c_str(), options.size(),
                                                 options.data(), values.data());
  if (status != kSuccess) fail(status, "cuModuleLoadDataEx", log.data());
}

Module::~Module() {
  card_.quietly([&] {
    LW_CUDA(cuCtxSynchronize);
    LW_CUDA(cuModuleUnload, handle_);
  });
}

Module::Kernel Module::find(const char* name, int block_size) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second;
  Kernel kernel;
  int resident = 0;
  LW_CUDA(cuModuleGetFunction, &kernel.function, handle_, name);
  if (stack_bytes_ != 0) reserve_stack(kernel.function, stack_bytes_);
  LW_CUDA(cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident, kernel.function, block_size, 0);
  kernel.blocks_per_wave =
      std::int64_t{std::max(resident, 1)} * card_.attribute(kMultiprocessorCount);
  return kernels_[name] = kernel;
}

void Module::launch(const char* name, std::int64_t count, int block_size, void* parameter,
                    Stream stream) {
  const Kernel kernel = find(name, block_size);
  const std::int64_t waves = count == abi::kUnknownCount ? 1 : kWaves;
  const std::int64_t blocks =
      std::min(((count - 1) / block_size) + 1, waves * kernel.blocks_per_wave);
  LW_CUDA(cuLaunchKernel, kernel.function, blocks, 1, 1, block_size, 1, 1, 0, stream, &parameter,
          nullptr);
}

}  // namespace lanewise::runtime::cuda
