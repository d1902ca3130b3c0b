#pragma once

#include "runtime/device.h"

namespace lanewise::runtime::cpu {

/// Host memory and the thread pool. Its tasks have finished when `run` returns.
Device& device();

}  // namespace lanewise::runtime::cpu
