# Links the extension module, lanewise._core.

set(export_map "${CMAKE_CURRENT_LIST_DIR}/exports.map")

add_library(_core MODULE $<TARGET_OBJECTS:lanewise_python>)
nanobind_extension(_core)
target_link_libraries(_core PRIVATE lanewise_python)
target_link_options(_core PRIVATE "LINKER:--version-script=${export_map}")
set_target_properties(_core PROPERTIES LINK_DEPENDS "${export_map}")

if(LANEWISE_WHEEL)
  install(TARGETS _core LIBRARY DESTINATION lanewise)
else()
  set_target_properties(_core PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_SOURCE_DIR}/python/lanewise")
endif()
