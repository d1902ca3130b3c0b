#include "support/assert.h"

#include <fmt/core.h>

namespace lanewise {

void fail_invariant(std::string_view message, const char* file, int line) {
  throw InternalError(
      fmt::format("internal error at {}:{}: {}\nThis is a bug in Lanewise.", file, line, message));
}

}  // namespace lanewise
