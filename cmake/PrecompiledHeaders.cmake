# Parsing library headers is about half the time of compiling a typical file, so it is done once.
# Our own headers stay out: an edit to one would rebuild everything. clang-tidy reads each file
# without these, so a missing #include is still caught.
#
# HOT layers do without: GCC 12 crashes on a header precompiled at another optimisation level.

set(standard_headers
  <algorithm> <array> <cmath> <functional> <map> <memory> <optional> <span> <string>
  <unordered_map> <unordered_set> <variant> <vector> <fmt/format.h>)

# lanewise_precompile(<name> FOR <target>... [USES <library>...] [HEADERS <header>...])
function(lanewise_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOR;USES;HEADERS")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL "${LANEWISE_EMPTY_SOURCE}")
  target_link_libraries(${name} PRIVATE lanewise_options lanewise_fmt ${arg_USES})
  target_precompile_headers(${name} PRIVATE ${arg_HEADERS} ${standard_headers})
  foreach(target IN LISTS arg_FOR)
    target_precompile_headers(${target} REUSE_FROM ${name})
  endforeach()
endfunction()

lanewise_precompile(standard_pch
  FOR lanewise_support lanewise_ir lanewise_passes lanewise_compiler)
lanewise_precompile(llvm_pch
  FOR lanewise_codegen USES lanewise_llvm HEADERS <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>)
lanewise_precompile(nanobind_pch
  FOR lanewise_frontend USES lanewise_nanobind HEADERS <nanobind/nanobind.h>)
