// Stands in for what LLVM, libstdc++ and we would take from a glibc newer than 2.34.
// The version script keeps these private to the extension.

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

// glibc 2.35 gave these two a new version, and the old one gives the same results.
#ifdef __x86_64__
__asm__(".symver old_hypot, hypot@GLIBC_2.2.5");
__asm__(".symver old_hypotf, hypotf@GLIBC_2.2.5");

// NOLINTBEGIN(*-reserved-identifier, *-dcl*, *-identifier-naming): the linker chooses the names.
extern "C" {
[[gnu::visibility("default")]] double old_hypot(double x, double y);
[[gnu::visibility("default")]] float old_hypotf(float x, float y);
double __wrap_hypot(double x, double y) { return old_hypot(x, y); }
float __wrap_hypotf(float x, float y) { return old_hypotf(x, y); }
}
// NOLINTEND(*-reserved-identifier, *-dcl*, *-identifier-naming)
#endif
