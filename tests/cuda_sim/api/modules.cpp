// Entry points for modules, functions and launches.

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "cuda_sim/ptx/grid.h"
#include "cuda_sim/ptx/parser.h"
#include "cuda_sim/state.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace cuda_sim {
namespace {

/// Between slices of this many instructions, other host threads get at the driver.
constexpr uint64_t kSlice = 1 << 22;

int newest_ptx_version(int driver_version) {
  const int major = driver_version / 1000;
  const int minor = driver_version % 1000 / 10;
  return (major - 4) * 10 + minor - (major == 12 && minor > 5);
}

/// Of the variables that `kernel` and everything that it calls refer to.
int static_shared_bytes(const ptx::Program& program, const ptx::Function& kernel) {
  std::set<uint32_t> segments;
  std::vector<uint32_t> reached{kernel.index};
  for (size_t n = 0; n < reached.size(); ++n) {
    const ptx::Function& function = program.functions[reached[n]];
    segments.insert(function.shared_segments.begin(), function.shared_segments.end());
    for (const uint32_t callee : function.callees) {
      if (std::ranges::count(reached, callee) == 0) reached.push_back(callee);
    }
  }
  int bytes = 0;
  for (const uint32_t segment : segments) bytes += program.segment_sizes[segment];
  return bytes;
}

CUmodule load(Driver& d, std::string_view text) {
  const auto module = std::make_shared<Module>();
  module->context = &d.current();
  if (!d.ptx_folder.empty()) {
    const size_t hash = std::hash<std::string_view>{}(text);
    std::ofstream(fmt::format("{}/{:016x}.ptx", d.ptx_folder, hash)) << text;
  }
  if (text.find(".version") == std::string_view::npos) {
    fail(CUDA_ERROR_INVALID_IMAGE, "the image is not PTX");
  }
  const int version = newest_ptx_version(d.settings.driver_version);
  const int capability = d.settings.compute_capability;
  ptx::parse(text, {module->context->device, capability, version}, d.memory, module->program);

  std::vector<Kernel> kernels;
  for (const ptx::Function& function : module->program.functions) {
    if (!function.is_kernel || function.code.empty()) continue;
    const int shared = static_shared_bytes(module->program, function);
    if (shared > kSharedBytesPerBlock) {
      fail(CUDA_ERROR_INVALID_PTX, "'{}' uses too much shared data", function.name);
    }
    if (function.parameter_size > (module->program.version >= 81 ? 32764 : 4096)) {
      fail(CUDA_ERROR_INVALID_PTX, "'{}' uses too much parameter space", function.name);
    }
    kernels.push_back({module->context, module, &function, shared, kSharedBytesPerBlock - shared});
  }
  for (const Kernel& kernel : kernels) {
    module->kernels[kernel.function->name] = d.kernels.add(std::make_shared<Kernel>(kernel));
  }
  ++d.counters.modules_loaded;
  return d.modules.add(module);
}

struct JitOptions {
  /// Writes a log if a buffer is given for it, and its length in place of the buffer's size.
  void report(CUjit_option buffer, CUjit_option size, const std::string& text) const {
    const unsigned buffer_at = std::find(options, options + count, buffer) - options;
    const unsigned size_at = std::find(options, options + count, size) - options;
    if (buffer_at == count || size_at == count) return;
    char* log = static_cast<char*>(values[buffer_at]);
    const auto capacity = static_cast<unsigned>(reinterpret_cast<uintptr_t>(values[size_at]));
    if (capacity == 0) return;
    std::snprintf(log, capacity, "%s", text.c_str());
    values[size_at] = reinterpret_cast<void*>(std::strlen(log));
  }

  unsigned count;
  CUjit_option* options;
  void** values;
};

int blocks_per_multiprocessor(const Settings& settings, const Kernel& kernel, uint64_t threads,
                              uint64_t dynamic_shared) {
  if (threads > kernel.function->max_threads) return 0;
  const uint64_t shared = std::max<uint64_t>(kernel.static_shared + dynamic_shared, 1);
  return std::min<uint64_t>({uint64_t(settings.blocks_per_multiprocessor()),
                             settings.threads_per_multiprocessor() / ((threads + 31) / 32 * 32),
                             settings.shared_bytes_per_multiprocessor() / shared});
}

std::vector<std::byte> gather_parameters(const ptx::Function& function, void** pointers,
                                         void** extra) {
  enum { End, BufferPointer, BufferSize };
  std::vector<std::byte> bytes(function.parameter_size);
  require(!pointers || !extra, "parameters come as pointers or in a buffer, not both");
  if (bytes.empty()) return bytes;
  if (pointers) {
    for (const ptx::Slot& slot : function.parameters) {
      std::memcpy(&bytes[slot.offset], &out(static_cast<std::byte*>(*pointers++)), slot.size);
    }
    return bytes;
  }
  std::array<void*, 3> given{};
  for (; out(extra) != nullptr; extra += 2) {
    const auto key = reinterpret_cast<uintptr_t>(extra[0]);
    require(key < given.size(), "`extra` has an unknown key");
    given[key] = extra[1];
  }
  const size_t size = out(static_cast<size_t*>(given[BufferSize]));
  if (size != bytes.size()) {
    fail(size > bytes.size() ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES : CUDA_ERROR_INVALID_VALUE,
         "{} takes {} bytes of parameters, not {}", function.name, bytes.size(), size);
  }
  std::memcpy(bytes.data(), &out(static_cast<std::byte*>(given[BufferPointer])), size);
  return bytes;
}

void check_shape(const Kernel& kernel, const ptx::Dim3& grid, const ptx::Dim3& block) {
  const ptx::Function& function = *kernel.function;
  require(std::ranges::min(grid) > 0 && std::ranges::min(block) > 0, "a launch must not be empty");
  require(grid[0] <= INT32_MAX && std::max(grid[1], grid[2]) <= kMaxGridHeight,
          "the grid is too large");
  require(std::ranges::max(block) <= kMaxThreadsPerBlock && block[2] <= kMaxBlockDepth &&
              ptx::volume(block) <= function.max_threads,
          "the block is too large");
  require(function.required_block[0] == 0 || function.required_block == block,
          "the block differs from .reqntid");
}

}  // namespace
}  // namespace cuda_sim

using namespace cuda_sim;

CUDA_SIM_API CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                                         CUjit_option* options, void** values) {
  return enter([&](Driver& d) {
    require(module && image && (count == 0 || (options && values)), "an argument is null");
    const JitOptions jit{count, options, values};
    jit.report(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    try {
      *module = load(d, static_cast<const char*>(image));
    } catch (const Error& error) {
      jit.report(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, error.message);
      throw;
    }
    jit.report(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "");
  });
}

CUDA_SIM_API CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

CUDA_SIM_API CUresult cuModuleUnload(CUmodule handle) {
  return enter([&](Driver& d) {
    d.current();
    for (const auto& [name, kernel] : d.modules.at(handle)->kernels)
      d.kernels.objects.erase(kernel);
    d.modules.objects.erase(handle);
  });
}

CUDA_SIM_API CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  return enter([&](Driver& d) {
    d.current();
    const auto& kernels = d.modules.at(handle)->kernels;
    const auto found = kernels.find(&out(name));
    if (found == kernels.end()) fail(CUDA_ERROR_NOT_FOUND, "no kernel is named {}", name);
    out(function) = found->second;
  });
}

CUDA_SIM_API CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* size, CUmodule handle,
                                           const char* name) {
  return enter([&](Driver& d) {
    d.current();
    const auto& variables = d.modules.at(handle)->program.variables;
    const auto found = variables.find(&out(name));
    if (found == variables.end()) fail(CUDA_ERROR_NOT_FOUND, "no variable is named {}", name);
    if (address) *address = found->second->address;
    if (size) *size = found->second->size;
  });
}

CUDA_SIM_API CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute,
                                         CUfunction handle) {
  return enter([&](Driver& d) {
    const Kernel& kernel = *d.kernels.at(handle);
    const std::map<CUfunction_attribute, int64_t> values = {
        {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel.function->max_threads},
        {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel.static_shared},
        {CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, 0},
        {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
         kernel.function->frame_size - kernel.function->parameter_size},
        {CU_FUNC_ATTRIBUTE_NUM_REGS, 32},
        {CU_FUNC_ATTRIBUTE_PTX_VERSION, kernel.module->program.target},
        {CU_FUNC_ATTRIBUTE_BINARY_VERSION, d.settings.compute_capability},
        {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel.max_dynamic_shared},
        {CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, -1},
    };
    require(values.contains(attribute), "this function attribute is not simulated");
    out(value) = values.at(attribute);
  });
}

CUDA_SIM_API CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute,
                                         int value) {
  return enter([&](Driver& d) {
    Kernel& kernel = *d.kernels.at(handle);
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
      return require(value >= -1 && value <= 100, "the carveout is a percentage");
    }
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "it cannot be set");
    require(
        value >= 0 && value <= d.settings.shared_bytes_per_multiprocessor() - kernel.static_shared,
        "the device has less shared memory");
    kernel.max_dynamic_shared = value;
  });
}

CUDA_SIM_API CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction handle,
                                                                  int threads, size_t shared) {
  return enter([&](Driver& d) {
    d.current();
    require(threads > 0, "a block must not be empty");
    out(blocks) = blocks_per_multiprocessor(d.settings, *d.kernels.at(handle), threads, shared);
  });
}

CUDA_SIM_API CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y,
                                     unsigned grid_z, unsigned block_x, unsigned block_y,
                                     unsigned block_z, unsigned shared, CUstream stream_handle,
                                     void** parameters, void** extra) {
  return enter([&](Driver& d) {
    const Context& context = d.current();
    const std::shared_ptr<Kernel> kernel = d.kernels.at(handle);
    const std::shared_ptr<Stream> stream = d.stream(stream_handle);
    if (kernel->context != &context || stream->context != &context) {
      fail(CUDA_ERROR_INVALID_HANDLE, "the function or the stream belongs to another context");
    }
    const ptx::Dim3 grid{grid_x, grid_y, grid_z};
    const ptx::Dim3 block{block_x, block_y, block_z};
    check_shape(*kernel, grid, block);
    require(shared <= unsigned(kernel->max_dynamic_shared), "too much dynamic shared memory");
    const uint32_t resident =
        d.settings.multiprocessors *
        blocks_per_multiprocessor(d.settings, *kernel, ptx::volume(block), shared);
    const auto run = std::make_shared<ptx::Grid>(
        ptx::Launch{&kernel->module->program, kernel->function, grid, block, shared,
                    gather_parameters(*kernel->function, parameters, extra), context.device,
                    resident},
        d.memory);
    d.scheduler.enqueue(*stream, [&d, run, module = kernel->module] {
      const bool done = run->run(kSlice);
      if (done) d.counters.instructions += run->executed();
      return done;
    });
    ++d.counters.launches;
  });
}
// NOLINTEND(readability-identifier-naming)
