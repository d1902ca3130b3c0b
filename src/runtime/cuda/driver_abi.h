// CUDA's driver API, declared here so that building needs no toolkit.
#pragma once

#include <array>
#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming): cuda.h gives these names.
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUmemPoolHandle_st;
struct CUmod_st;
struct CUstream_st;
// NOLINTEND(readability-identifier-naming)

namespace lanewise::runtime::cuda {

using Address = unsigned long long;
using Context = CUctx_st*;
using EventHandle = CUevent_st*;
using Function = CUfunc_st*;
using ModuleHandle = CUmod_st*;
using PoolHandle = CUmemPoolHandle_st*;
using Stream = CUstream_st*;

/// `CUmemPoolProps`
struct PoolProperties {
  int allocation_type = 0;
  int handle_types = 0;
  int location_type = 0;
  int location_id = 0;
  std::array<void*, 9> unused{};
};

#define CONSTANT(name, official, value) inline constexpr int name = value;
#include "runtime/cuda/driver.def"

/// Each returns a status, which is `kSuccess` or an error.
struct Driver {
#define CALL(name, symbol, ...) int (*name)(__VA_ARGS__);
#include "runtime/cuda/driver.def"
};

}  // namespace lanewise::runtime::cuda
