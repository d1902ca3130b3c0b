# Defines lanewise_llvm: LLVM's headers and the static libraries that the JIT needs.
#
# This asks llvm-config, because LLVM's own CMake package insists on libraries that we never
# call (Z3, libxml2, libedit, curl) and would make the extension depend on them.

set(llvm_major 22)
set(llvm_components orcjit native nvptx passes linker)
set(LLVM_CONFIG "llvm-config;llvm-config-${llvm_major}"
  CACHE STRING "The llvm-config programs to try, in order")

# Leaves `out` empty if the program is absent or fails.
function(ask out)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${out} "${answer}" PARENT_SCOPE)
endfunction()

foreach(llvm_config IN LISTS LLVM_CONFIG)
  ask(llvm_version "${llvm_config}" --version)
  if(llvm_version MATCHES "^${llvm_major}\\.")
    ask(llvm_include_dir "${llvm_config}" --includedir)
    ask(llvm_library_dir "${llvm_config}" --libdir)
    ask(llvm_archives "${llvm_config}" --link-static --libfiles ${llvm_components})
    break()
  endif()
endforeach()
if(NOT llvm_archives OR NOT EXISTS "${llvm_include_dir}/llvm/IR/Module.h")
  lanewise_missing("LLVM ${llvm_major}" APT llvm-${llvm_major}-dev CONDA llvmdev=${llvm_major})
endif()
separate_arguments(llvm_archives UNIX_COMMAND "${llvm_archives}")

find_library(ZLIB_ARCHIVE libz.a HINTS "${llvm_library_dir}")
if(NOT ZLIB_ARCHIVE)
  lanewise_missing("Static zlib" APT zlib1g-dev CONDA zlib)
endif()
find_library(ZSTD_ARCHIVE libzstd.a HINTS "${llvm_library_dir}")
if(NOT ZSTD_ARCHIVE)
  lanewise_missing("Static Zstandard" APT libzstd-dev CONDA zstd-static)
endif()

add_library(lanewise_llvm INTERFACE IMPORTED)
target_include_directories(lanewise_llvm INTERFACE "${llvm_include_dir}")
target_link_libraries(lanewise_llvm INTERFACE ${llvm_archives} "${ZLIB_ARCHIVE}" "${ZSTD_ARCHIVE}")
