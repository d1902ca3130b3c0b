# Defines lanewise_llvm: LLVM's headers and the static libraries that the JIT needs.
#
# This asks llvm-config, because LLVM's own CMake package insists on libraries that we never
# call (Z3, libxml2, libedit, curl) and would make the extension depend on them.

set(LANEWISE_LLVM_MAJOR 22)

find_program(LLVM_CONFIG
  NAMES llvm-config-${LANEWISE_LLVM_MAJOR} llvm-config
  HINTS "${LANEWISE_TOOLCHAIN}/bin" /usr/lib/llvm-${LANEWISE_LLVM_MAJOR}/bin
  DOC "The llvm-config of LLVM ${LANEWISE_LLVM_MAJOR}")

# Leaves `out` empty if llvm-config is absent or fails.
function(ask_llvm_config out)
  execute_process(COMMAND "${LLVM_CONFIG}" ${ARGN}
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${out} "${answer}" PARENT_SCOPE)
endfunction()

ask_llvm_config(llvm_version --version)
ask_llvm_config(llvm_include_dir --includedir)
ask_llvm_config(llvm_archives --link-static --libfiles orcjit native passes)

if(NOT llvm_version MATCHES "^${LANEWISE_LLVM_MAJOR}\\."
   OR NOT EXISTS "${llvm_include_dir}/llvm/IR/Module.h"
   OR NOT llvm_archives)
  unset(LLVM_CONFIG CACHE) # The next run searches afresh.
  # CMake does not wrap a message that starts with a space.
  message(FATAL_ERROR " LLVM ${LANEWISE_LLVM_MAJOR} not found: install "
    "llvm-${LANEWISE_LLVM_MAJOR}-dev (apt) or llvmdev=${LANEWISE_LLVM_MAJOR} (conda-forge)")
endif()

separate_arguments(llvm_archives UNIX_COMMAND "${llvm_archives}")
add_library(lanewise_llvm INTERFACE IMPORTED)
target_include_directories(lanewise_llvm INTERFACE "${llvm_include_dir}")
target_link_libraries(lanewise_llvm INTERFACE ${llvm_archives} -l:libz.a -l:libzstd.a)
