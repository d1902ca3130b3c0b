set(LANEWISE_EMPTY_SOURCE "${PROJECT_BINARY_DIR}/empty.cpp")
file(CONFIGURE OUTPUT "${LANEWISE_EMPTY_SOURCE}" CONTENT "")

# lanewise_add_layer(<name> USES <target>... [HIDES <target>...] [HOT])
#
# Makes the static library lanewise_<name> from every .cpp file under src/<name>.
#   USES   Libraries whose headers this layer and the layers above it may include.
#   HIDES  Libraries whose headers only this layer may include.
#   HOT    The layer runs on every kernel call, so the development build optimises it fully too.
function(lanewise_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HOT" "" "USES;HIDES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${name}/*.cpp")
  if(NOT sources) # A layer of headers alone still has to be a library.
    set(sources "${LANEWISE_EMPTY_SOURCE}")
  endif()

  add_library(lanewise_${name} STATIC ${sources})
  target_link_libraries(lanewise_${name} PUBLIC lanewise_options ${arg_USES} PRIVATE ${arg_HIDES})
  if(arg_HOT)
    target_compile_options(lanewise_${name} PRIVATE ${LANEWISE_HOT_OPTIONS})
  endif()
endfunction()
