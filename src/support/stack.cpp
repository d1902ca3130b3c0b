#include "support/stack.h"

#include <pthread.h>

#include <algorithm>
#include <cstddef>

namespace lanewise {
namespace {

constexpr std::uintptr_t kReserve = 128 << 10;
/// Under `ulimit -s unlimited`, runaway recursion would otherwise take all the memory there is.
constexpr std::uintptr_t kMaxRoom = 256 << 20;
/// For a stack that the system cannot describe, such as a coroutine's.
constexpr std::uintptr_t kGuessedRoom = 32 << 10;

struct Stack {
  std::uintptr_t bottom = 0;
  std::size_t size = 0;
};

Stack find_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* bottom = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(bottom), size};
}

}  // namespace

std::uint64_t stack_room() {
  thread_local const Stack kStack = find_stack();
  const std::uintptr_t left =
      reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - kStack.bottom;
  if (left > kStack.size) return kGuessedRoom;
  const std::uintptr_t off_limits =
      kStack.size > kMaxRoom ? kStack.size - kMaxRoom : std::min(kReserve, kStack.size / 2);
  return left - std::min(left, off_limits);
}

}  // namespace lanewise
