#pragma once

#include <cstddef>
#include <functional>

namespace lanewise {

/// Calls `work` with each number below `count`, in rising order, on up to `threads` threads that
/// include this one. Throws what a call threw. No thread outlives it, so `fork` has none to lose.
void in_parallel(std::size_t count, int threads, const std::function<void(std::size_t)>& work);

}  // namespace lanewise
