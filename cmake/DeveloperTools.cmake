# What is not shipped: lanewise-opt, the GoogleTest suite and the stand-in CUDA driver.

file(GLOB opt_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/tools/lanewise_opt.cpp")
if(opt_sources)
  add_executable(lanewise-opt ${opt_sources})
  target_link_libraries(lanewise-opt PRIVATE lanewise_compiler)
endif()

# The demo builds without GoogleTest.
find_package(GTest CONFIG QUIET)
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/cpp/*.cpp")
if(GTest_FOUND AND test_sources)
  add_executable(lanewise-tests ${test_sources})
  target_link_libraries(lanewise-tests PRIVATE lanewise_compiler GTest::gtest_main)
  set_source_files_properties(tests/cpp/parser_fuzz_test.cpp PROPERTIES
    COMPILE_DEFINITIONS LANEWISE_IR_TESTS="${PROJECT_SOURCE_DIR}/tests/ir")

  # ThreadSanitizer's own copies of the files that threads share displace those in the libraries.
  add_executable(lanewise-tsan-tests EXCLUDE_FROM_ALL
    tests/cpp/cache_threads_test.cpp src/compiler/compiler.cpp src/compiler/disk_cache.cpp
    src/compiler/private_folder.cpp src/support/in_parallel.cpp
    tests/cpp/thread_pool_test.cpp src/runtime/cpu/thread_pool.cpp src/runtime/cpu/block_cache.cpp)
  target_compile_options(lanewise-tsan-tests PRIVATE -fsanitize=thread -g1 -w)
  target_link_options(lanewise-tsan-tests PRIVATE -fsanitize=thread)
  target_link_libraries(lanewise-tsan-tests PRIVATE lanewise_compiler GTest::gtest_main)
endif()

add_subdirectory("${PROJECT_SOURCE_DIR}/tests/cuda_sim" tests/cuda_sim)
