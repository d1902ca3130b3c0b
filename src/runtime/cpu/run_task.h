#pragma once

#include <cstdint>

#include "runtime/launch.h"

namespace lanewise::runtime::cpu {

/// Runs the blocks of a `Partition`, and combines their partials in an order that it alone fixes.
/// A small box runs on this thread with no allocation; any other first tells the launch to expect
/// long work. With one thread, blocks run in the order of their iterations.
void run_task(Launch& launch, const abi::Task& task, const Word* arguments, const std::int64_t* box,
              Word* results) noexcept;

}  // namespace lanewise::runtime::cpu
