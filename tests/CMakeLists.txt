find_package(GTest REQUIRED)
include(GoogleTest)

add_library(ceres_gpu_test_support STATIC support/test_support.cc)
ceres_gpu_configure_target(ceres_gpu_test_support)
target_include_directories(ceres_gpu_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(ceres_gpu_test_support PRIVATE
  CERES_GPU_DEFAULT_TEST_DATA="${CERES_GPU_TEST_DATA}")
target_link_libraries(ceres_gpu_test_support PUBLIC ceres_gpu GTest::gtest)

# ceres_gpu_add_test(<name> [HOST files] [CUDA files] [LIBRARIES targets])
function(ceres_gpu_add_test name)
  ceres_gpu_add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ceres_gpu_test_support GTest::gtest_main)
  # The library is what is tested; a test's own code only has to compile fast.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

add_subdirectory(platform)
add_subdirectory(common)
add_subdirectory(bundle_adjuster)
add_subdirectory(cec2022)
add_subdirectory(cholesky)
add_subdirectory(device_bench)
add_subdirectory(autodiff)
add_subdirectory(parity)
add_subdirectory(takeover)
add_subdirectory(registration)
