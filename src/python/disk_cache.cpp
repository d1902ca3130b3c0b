#include "compiler/disk_cache.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "python/bindings.h"

namespace lanewise::python {

namespace nb = nanobind;

void bind_disk_cache(nb::module_& module) {
  using namespace nb::literals;
  using compiler::DiskCache;
  nb::class_<DiskCache>(module, "DiskCache")
      .def(nb::init<std::filesystem::path, std::int64_t>(), "folder"_a, "max_bytes"_a)
      .def("refusal", &DiskCache::refusal, "What makes the folder unfit to hold code, if anything.")
      .def(
          "usage",
          [](const DiskCache& cache) {
            const auto [entries, bytes] = cache.usage();
            return std::pair(entries, bytes);
          },
          "The number of entries, and their bytes.")
      .def("clear", &DiskCache::clear);
}

}  // namespace lanewise::python
