// Stands in for the one function that LLVM and libstdc++ take from a glibc newer than 2.34.
// The version script keeps it private to the extension.

#include <sys/random.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>

extern "C" std::uint32_t arc4random() noexcept {
  std::uint32_t value = 0;
  while (getrandom(&value, sizeof value, 0) != sizeof value) {
    if (errno != EINTR) std::abort();  // As glibc does: the caller has no way to hear of failure.
  }
  return value;
}
