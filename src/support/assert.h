#pragma once

#include <stdexcept>
#include <string_view>

namespace lanewise {

/// A broken invariant: our bug, never the user's.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] void fail_invariant(std::string_view message, const char* file, int line);

}  // namespace lanewise

/// Throws `InternalError`, in every build. `message` is evaluated only on failure.
#define LW_ASSERT(condition, message) \
  ((condition) ? void() : ::lanewise::fail_invariant((message), __FILE_NAME__, __LINE__))

#define LW_UNREACHABLE(message) ::lanewise::fail_invariant((message), __FILE_NAME__, __LINE__)
