# Defines lanewise_fmt and lanewise_nanobind, and finds threads and Python.

find_package(Threads REQUIRED)

find_package(fmt 9 CONFIG QUIET)
if(NOT fmt_FOUND)
  lanewise_missing("{fmt} 9 or later" APT libfmt-dev CONDA fmt)
endif()
# Header-only keeps the wheel self-contained, but compiles the whole library into every file.
add_library(lanewise_fmt INTERFACE)
if(LANEWISE_WHEEL)
  target_link_libraries(lanewise_fmt INTERFACE fmt::fmt-header-only)
else()
  target_link_libraries(lanewise_fmt INTERFACE fmt::fmt)
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
nanobind_build_library(nanobind-static AS_SYSINCLUDE)
target_compile_options(nanobind-static PRIVATE -O2)

add_library(lanewise_nanobind INTERFACE)
target_link_libraries(lanewise_nanobind INTERFACE nanobind-static)
target_include_directories(lanewise_nanobind SYSTEM INTERFACE ${Python_NumPy_INCLUDE_DIRS})
