#pragma once

#include <fmt/core.h>

#include <string>

#include "cuda_sim/abi.h"

namespace cuda_sim {

/// What a driver call returns, with the explanation that a real driver keeps to itself.
struct Error {
  CUresult code = CUDA_SUCCESS;
  std::string message;
};

[[noreturn]] void throw_error(CUresult code, fmt::string_view format, fmt::format_args arguments);

template <class... Args>
[[noreturn]] void fail(CUresult code, fmt::format_string<const Args&...> format,
                       const Args&... args) {
  throw_error(code, format, fmt::make_format_args(args...));
}

}  // namespace cuda_sim
