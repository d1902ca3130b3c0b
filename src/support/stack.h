#pragma once

#include <cstdint>

namespace lanewise {

/// The bytes of this thread's stack that recursion may still take. It leaves enough below them for
/// calls into the runtime and for signal handlers.
std::uint64_t stack_room();

/// What a launch fails with when recursion would take more.
inline constexpr const char* kStackOverflow = "the recursion is too deep for the stack";

}  // namespace lanewise
