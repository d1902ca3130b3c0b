#pragma once

#include <memory>
#include <string_view>

#include "compiler/executable.h"
#include "support/source.h"

namespace lanewise::python {

/// If `LANEWISE_PERF_MAP` is 1, names the code's functions in the file where Linux's `perf` looks
/// for them. Code that several kernels share takes the first one's name. Needs the GIL.
void name_for_perf(const std::shared_ptr<const compiler::Executable>& executable,
                   std::string_view kernel, const SiteTable& sites);

}  // namespace lanewise::python
