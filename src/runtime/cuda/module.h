#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

#include "runtime/cuda/card.h"

namespace lanewise::runtime::cuda {

/// PTX that the driver has compiled for a card. Destroying one waits for the card.
class Module {
 public:
  /// `stack_bytes` is as in `abi::DeviceCode`.
  Module(const Card& card, const std::string& ptx, int stack_bytes = 0);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  /// Queues a kernel whose threads stride over `count` iterations, and whose one parameter is at
  /// `parameter`. The address of `name` identifies the kernel. Needs the card's `Scope`.
  void launch(const char* name, std::int64_t count, int block_size, void* parameter, Stream stream);

 private:
  struct Kernel {
    Function function = nullptr;
    std::int64_t blocks_per_wave = 0;  ///< As many as the card runs at once.
  };

  Kernel find(const char* name, int block_size);

  const Card& card_;
  int stack_bytes_;
  ModuleHandle handle_ = nullptr;
  std::mutex mutex_;
  std::unordered_map<const char*, Kernel> kernels_;
};

}  // namespace lanewise::runtime::cuda
