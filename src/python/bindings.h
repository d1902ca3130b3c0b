// The extension's topics. Each is bound in the file or folder of its name.
#pragma once

#include <nanobind/nanobind.h>

namespace lanewise::python {

void bind_array(nanobind::module_& module);
void bind_call(nanobind::module_& module);
void bind_compiled_text(nanobind::module_& module);
void bind_disk_cache(nanobind::module_& module);
void bind_kernel(nanobind::module_& module);
void bind_raster(nanobind::module_& module);
void bind_native(nanobind::module_& module);
void bind_session(nanobind::module_& module);
void bind_streams(nanobind::module_& module);
void bind_xla(nanobind::module_& module);

}  // namespace lanewise::python
