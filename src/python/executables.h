#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "compiler/executable.h"
#include "compiler/history.h"
#include "compiler/options.h"
#include "python/session.h"
#include "runtime/array_layout.h"

namespace lanewise::python {

/// Whether an array whose type is not static needs the `huge` variant.
inline bool is_huge(const runtime::Footprint& footprint, ir::DType dtype) {
  const auto bytes = static_cast<std::int64_t>(footprint.end - footprint.begin);
  if (footprint.longest_extent >= ir::kHugeSpan) return true;
  return bytes >= ir::kHugeSpan && bytes / byte_size(dtype) >= ir::kHugeSpan;
}

/// The code of one translation: an executable for each variant that a launch has needed.
class Executables {
 public:
  using Pointer = std::shared_ptr<const compiler::Executable>;

  /// The first to be compiled reports the milliseconds that translating took.
  explicit Executables(double translation_time = 0) : translation_time_(translation_time) {}

  /// Compiles it the first time, which lets other threads run. `name` is for profilers.
  const Pointer& get(compiler::Variant variant, Session& session, const ir::Module& module,
                     const SiteTable& sites, std::string_view name) {
    const Pointer& executable = entries_[index_of(variant)].executable;
    if (!executable) [[unlikely]] {
      compile(variant, session, module, sites, name);
    }
    return executable;
  }

  /// Describes each that is compiled, under its heading.
  [[nodiscard]] std::string report(
      const SiteTable& sites, const std::function<std::string(compiler::Variant)>& heading) const;

 private:
  struct Entry {
    Pointer executable;
    compiler::History history;
  };

  static std::size_t index_of(compiler::Variant variant) {
    return (variant.overlapping ? 1 : 0) + (variant.huge ? 2 : 0);
  }

  void compile(compiler::Variant variant, Session& session, const ir::Module& module,
               const SiteTable& sites, std::string_view name);

  std::array<Entry, 4> entries_;
  double translation_time_;
};

}  // namespace lanewise::python
