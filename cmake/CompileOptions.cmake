# Defines lanewise_options, the flags of all our own code, and sets up ccache.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(LANEWISE_SANITIZE "" CACHE STRING "What to instrument all code with, as -fsanitize takes it")
if(LANEWISE_SANITIZE)
  # -Og compiles as quickly as -O0. GCC's warnings misread instrumented code.
  add_compile_options(-Og -g1 -w -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS
    -fsanitize=${LANEWISE_SANITIZE} -fno-sanitize-recover=all
    -fno-sanitize=vptr) # It needs the type information that LLVM may be built without.
  add_link_options(-fsanitize=${LANEWISE_SANITIZE})
elseif(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O1)
  set(LANEWISE_HOT_OPTIONS -O2)
endif()

add_library(lanewise_options INTERFACE)
target_include_directories(lanewise_options INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_compile_options(lanewise_options INTERFACE
  -Wall -Wextra
  -Wno-missing-field-initializers # Designated initialisers leave members out on purpose.
  -ffp-contract=off               # The interpreter and the constant folder round every operation.
  -ffunction-sections -fdata-sections)
target_link_options(lanewise_options INTERFACE LINKER:--gc-sections
  LINKER:--build-id=sha1) # The disk cache tells builds apart by it.

if(NOT LANEWISE_WHEEL)
  # A user's newer compiler may warn of more, which must not stop an installation.
  target_compile_options(lanewise_options INTERFACE -Werror)

  include(CheckLinkerFlag)
  check_linker_flag(CXX -fuse-ld=lld LANEWISE_HAVE_LLD)
  if(LANEWISE_HAVE_LLD)
    target_link_options(lanewise_options INTERFACE -fuse-ld=lld)
  endif()
endif()

# With paths made relative to the checkout, clones in different folders share their objects.
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime "${CCACHE}")
endif()
