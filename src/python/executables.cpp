#include "python/executables.h"

#include <utility>

#include "python/perf_map.h"

namespace lanewise::python {

void Executables::compile(compiler::Variant variant, Session& session, const ir::Module& module,
                          const SiteTable& sites, std::string_view name) {
  compiler::History history{.translation = std::exchange(translation_time_, 0)};
  Pointer compiled = session.compile(module, sites, variant, history);
  Entry& entry = entries_[index_of(variant)];
  if (!entry.executable) {  // Another thread may be running its own.
    entry = {std::move(compiled), std::move(history)};
    name_for_perf(entry.executable, name, sites);
  }
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
}

std::string Executables::report(
    const SiteTable& sites, const std::function<std::string(compiler::Variant)>& heading) const {
  std::string text;
  for (const bool huge : {false, true}) {
    for (const bool overlapping : {false, true}) {
      const compiler::Variant variant{overlapping, huge};
      const auto& [executable, history] = entries_[index_of(variant)];
      if (executable) text += heading(variant) + executable->report(sites) + history.report();
    }
  }
  return text;
}

}  // namespace lanewise::python
