#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "frontend/translate.h"

namespace lanewise::python {

namespace nb = nanobind;

/// Notices when a module global that was compiled into a kernel is bound to something else.
class FrozenGlobals {
 public:
  explicit FrozenGlobals(std::vector<frontend::FrozenGlobal> globals);

  /// Costs a few nanoseconds for each global that is unchanged. `warned` holds the names that the
  /// kernel has warned of, in any specialisation.
  void warn_of_changes(const std::string& kernel_name, std::unordered_set<std::string>& warned);
  int traverse(visitproc visit, void* arg) const;

 private:
  struct Entry {
    frontend::FrozenGlobal frozen;  ///< Its value is null once there is no more to say.
    Py_ssize_t position = 0;        ///< Where `PyDict_Next` last found it.
  };

  static bool has_changed(Entry& entry);

  std::vector<Entry> entries_;
};

}  // namespace lanewise::python
