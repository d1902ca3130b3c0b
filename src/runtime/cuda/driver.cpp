#include "runtime/cuda/driver.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <pthread.h>

#include <atomic>
#include <mutex>

namespace lanewise::runtime::cuda {
namespace {

constexpr const char* kForked =
    "CUDA was started before this process was forked, and cannot be used in it; start processes "
    "with the 'spawn' method, as in multiprocessing.get_context('spawn')";

Driver calls;
std::atomic<bool> is_ready = false;
bool was_forked = false;

std::string describe(int status) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (calls.cuGetErrorName(status, &name) != kSuccess ||
      calls.cuGetErrorString(status, &text) != kSuccess) {
    return fmt::format("CUDA error {}", status);
  }
  return fmt::format("{} ({})", text, name);
}

/// Returns the first symbol that is missing, or null.
const char* bind_calls(void* library) {
#define CALL(name, symbol, ...)                                                 \
  calls.name = reinterpret_cast<decltype(calls.name)>(dlsym(library, #symbol)); \
  if (calls.name == nullptr) return #symbol;
#include "runtime/cuda/driver.def"
  return nullptr;
}

std::string load() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return "NVIDIA's driver, libcuda.so.1, is not installed";
  if (const char* missing = bind_calls(library)) {
    return fmt::format("NVIDIA's driver is older than CUDA 11.2: it lacks {}", missing);
  }
  int count = 0;
  int status = calls.cuInit(0);
  // This is the answer when another library started the driver in a parent process.
  if (status == kNotInitialized) throw DriverError(kForked);
  if (status == kSuccess) status = calls.cuDeviceGetCount(&count);
  if (status != kSuccess) return "NVIDIA's driver cannot start: " + describe(status);
  if (count == 0) return "NVIDIA's driver finds no GPU";
  pthread_atfork(nullptr, nullptr, [] {
    was_forked = true;
    is_ready = false;
  });
  is_ready = true;
  return {};
}

}  // namespace

std::string why_unavailable() {
  if (was_forked) throw DriverError(kForked);
  static std::mutex loading;
  const std::scoped_lock lock(loading);
  return is_ready ? "" : load();
}

const Driver& driver() {
  if (!is_ready) [[unlikely]] {
    const std::string reason = why_unavailable();
    if (!reason.empty()) throw DriverError("CUDA is not available: " + reason);
  }
  return calls;
}

bool is_inherited() noexcept { return was_forked; }

void fail(int status, const char* call, const std::string& detail) {
  throw DriverError(fmt::format("CUDA failed in {}: {}{}{}", call, describe(status),
                                detail.empty() ? "" : "\n", detail));
}

int device_count() {
  int count = 0;
  LW_CUDA(cuDeviceGetCount, &count);
  return count;
}

int driver_version() {
  int version = 0;
  LW_CUDA(cuDriverGetVersion, &version);
  return version;
}

}  // namespace lanewise::runtime::cuda
