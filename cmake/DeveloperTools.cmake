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
endif()

add_subdirectory("${PROJECT_SOURCE_DIR}/tests/cuda_sim" tests/cuda_sim)
