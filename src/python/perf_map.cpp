#include "python/perf_map.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <unordered_set>

namespace lanewise::python {
namespace {

bool is_wanted() {
  const char* const setting = std::getenv("LANEWISE_PERF_MAP");
  return setting != nullptr && std::string_view(setting) == "1";
}

/// "lw::step snow.py:78:9" for a task.
std::string name_of(const compiler::CodeRange& range, std::string_view kernel,
                    const SiteTable& sites) {
  if (range.site == kNoSite) return fmt::format("lw::{}", kernel);
  const std::string position = sites[range.site].span.position();
  return fmt::format("lw::{} {}", kernel, position.substr(position.rfind('/') + 1));
}

/// Python's `-X perf` appends to the same file. Returns `errno`, or 0.
int append(const std::string& path, std::string_view text) {
  const int file =
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return errno;
  const int error = write(file, text.data(), text.size()) < 0 ? errno : 0;
  close(file);
  return error;
}

}  // namespace

void name_for_perf(const std::shared_ptr<const compiler::Executable>& executable,
                   std::string_view kernel, const SiteTable& sites) {
  // The map cannot take a name back, so named code stays loaded and its addresses are not reused.
  static auto* const kNamed = new std::unordered_set<std::shared_ptr<const compiler::Executable>>;
  if (!is_wanted() || !kNamed->insert(executable).second) return;
  std::string lines;
  for (const compiler::CodeRange& range : executable->code_ranges) {
    lines +=
        fmt::format("{:x} {:x} {}\n", range.address, range.size, name_of(range, kernel, sites));
  }
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  const int error = append(path, lines);
  if (error == 0) return;
  const std::string message =
      fmt::format("cannot write {}: {}", path, std::generic_category().message(error));
  if (PyErr_WarnEx(PyExc_RuntimeWarning, message.c_str(), 1) != 0) throw nanobind::python_error();
}

}  // namespace lanewise::python
