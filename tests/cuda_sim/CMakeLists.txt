# The stand-in CUDA driver: build/dev/cuda_sim/libcuda.so.1.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /cublas/)
add_library(cuda_sim SHARED ${sources})
set_target_properties(cuda_sim PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/cuda_sim")
target_include_directories(cuda_sim PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_compile_options(cuda_sim PRIVATE ${LANEWISE_HOT_OPTIONS} -frounding-math -fno-math-errno)
target_link_libraries(cuda_sim PRIVATE lanewise_options lanewise_fmt Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(cuda_sim PRIVATE
  <algorithm> <cmath> <deque> <functional> <map> <memory> <mutex> <optional> <string>
  <unordered_map> <vector> <fmt/core.h>)

# It has no version in its name, so PyTorch never takes it for the real one.
add_library(cublas_sim SHARED cublas/cublas.cpp)
set_target_properties(cublas_sim PROPERTIES
  OUTPUT_NAME cublas LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/cuda_sim")
target_link_libraries(cublas_sim PRIVATE lanewise_options cuda_sim)
