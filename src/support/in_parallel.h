#pragma once

#include <cstddef>
#include <functional>

#include "support/cancellation.h"

namespace lanewise {

/// Calls `work` with each number below `count`, in rising order, on up to `threads` threads that
/// include this one. Throws what a call threw. No thread outlives it, so `fork` has none to lose.
void in_parallel(std::size_t count, int threads, const std::function<void(std::size_t)>& work);

/// Runs `work` here if this thread has stack enough for a pass, and else waits for one that has.
void with_large_stack(const std::function<void()>& work);

/// Runs `work` on a thread with a large stack, waits for it, and throws what it throws. Once
/// `cancellation` is requested, this passes that on and throws `Cancelled` without waiting, so
/// `work` must own all that it uses.
void run_abandonably(std::function<void(Cancellation)> work, Cancellation cancellation);

}  // namespace lanewise
