# Links the extension module, lanewise._core.

set(export_map "${CMAKE_CURRENT_LIST_DIR}/exports.map")

add_library(_core MODULE $<TARGET_OBJECTS:lanewise_python>)
nanobind_extension(_core)
target_link_libraries(_core PRIVATE lanewise_python)
target_link_options(_core PRIVATE "LINKER:--version-script=${export_map}")
set_target_properties(_core PROPERTIES LINK_DEPENDS "${export_map}")

# Users' machines may have an older libstdc++ and glibc than this one. libgcc stays shared, since
# a process must have one unwinder, and its static copy would itself need glibc 2.35.
if(NOT LANEWISE_SANITIZE) # A sanitiser has to replace operator new.
  target_link_options(_core PRIVATE -static-libstdc++)
endif()
target_sources(_core PRIVATE "${CMAKE_CURRENT_LIST_DIR}/glibc_compat.cpp")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_link_options(_core PRIVATE "LINKER:--wrap=hypot,--wrap=hypotf")
endif()
# Its conversions of halves, which only GCC 12 and later have, come from the archive that has no unwinder.
string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -lgcc")

target_sources(_core PRIVATE "${CMAKE_CURRENT_LIST_DIR}/no_exit_destructors.cpp")

if(LANEWISE_WHEEL)
  install(TARGETS _core LIBRARY DESTINATION lanewise)
elseif(NOT LANEWISE_SANITIZE)
  set_target_properties(_core PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_SOURCE_DIR}/python/lanewise")
endif()
