#include "python/frozen_globals.h"

#include <fmt/core.h>

#include <utility>

#include "python/errors.h"
#include "python/key.h"

namespace lanewise::python {
namespace {

/// What to give `PyDict_Next` to get the entry for `name`, which is there.
Py_ssize_t position_of(nb::handle dict, nb::handle name) {
  Py_ssize_t next = 0;
  PyObject* key = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(dict.ptr(), &next, &key, nullptr) != 0;
       position = next) {
    if (PyUnicode_Check(key) && PyUnicode_Compare(key, name.ptr()) == 0) return position;
  }
  return 0;
}

}  // namespace

FrozenGlobals::FrozenGlobals(std::vector<frontend::FrozenGlobal> globals) {
  for (frontend::FrozenGlobal& global : globals) {
    PyObject* name = global.name.release().ptr();
    PyUnicode_InternInPlace(&name);
    global.name = nb::steal<nb::str>(name);
    entries_.push_back({std::move(global)});
  }
}

bool FrozenGlobals::has_changed(Entry& entry) {
  frontend::FrozenGlobal& frozen = entry.frozen;
  if (!frozen.value) return false;

  // Looking where it was last time is several times quicker than a lookup by name.
  Py_ssize_t position = entry.position;
  PyObject* name = nullptr;
  PyObject* value = nullptr;
  const bool is_in_place =
      PyDict_Next(frozen.globals.ptr(), &position, &name, &value) != 0 && frozen.name.is(name);
  if (!is_in_place) {
    value = PyDict_GetItem(frozen.globals.ptr(), frozen.name.ptr());
    if (value == nullptr) return false;
    entry.position = position_of(frozen.globals, frozen.name);
  }
  if (frozen.value.is(value)) return false;

  nb::object current = nb::borrow(value);
  if (!is_same_static_value(frozen.value, current)) return true;
  frozen.value = std::move(current);
  return false;
}

void FrozenGlobals::warn_of_changes(const std::string& kernel_name,
                                    std::unordered_set<std::string>& warned) {
  for (Entry& entry : entries_) {
    if (!has_changed(entry)) continue;
    const std::string name = entry.frozen.name.c_str();
    if (!warned.contains(name)) {
      warn(errors().warning,
           fmt::format("the global '{0}' has changed since kernel {1}() was compiled, and the "
                       "kernel still uses its old value; pass '{0}' as an argument instead",
                       name, kernel_name));
      warned.insert(name);
    }
    const nb::object dropped = std::move(entry.frozen.value);
  }
}

int FrozenGlobals::traverse(visitproc visit, void* arg) const {
  for (const Entry& entry : entries_) {
    Py_VISIT(entry.frozen.globals.ptr());
    Py_VISIT(entry.frozen.value.ptr());
  }
  return 0;
}

}  // namespace lanewise::python
