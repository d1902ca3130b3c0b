cmake_minimum_required(VERSION 3.22)
project(lanewise LANGUAGES CXX)

# scikit-build-core defines SKBUILD, so `pip install` gets the portable build and `make` the quick one.
if(SKBUILD)
  set(LANEWISE_WHEEL ON)
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Missing)
include(Llvm)
include(CompileOptions)
include(Dependencies)
include(Layers)

lanewise_add_layer(support  USES lanewise_fmt)
lanewise_add_layer(ir       USES lanewise_support)
lanewise_add_layer(passes   USES lanewise_ir)
lanewise_add_layer(runtime  USES lanewise_ir Threads::Threads ${CMAKE_DL_LIBS} HOT)
lanewise_add_layer(codegen  USES lanewise_ir ${CMAKE_DL_LIBS} HIDES lanewise_llvm)
lanewise_add_layer(compiler USES lanewise_passes lanewise_codegen lanewise_runtime)
lanewise_add_layer(frontend USES lanewise_ir lanewise_nanobind)
lanewise_add_layer(python   USES lanewise_frontend lanewise_compiler HOT)

include(PrecompiledHeaders)
include(Extension)
if(NOT LANEWISE_WHEEL)
  include(DeveloperTools)
endif()
