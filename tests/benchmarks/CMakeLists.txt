if(CERES_GPU_BUILD_PROGRAMS)
  ceres_gpu_add_test(benchmark_suite_test HOST suite_test.cc LIBRARIES GTest::gmock)
  add_dependencies(benchmark_suite_test benchmark_suite)
endif()
