ceres_gpu_add_test(cec2022_test
  HOST cost_function_test.cc data_test.cc interface_test.cc oracle.cc
       solve_test.cc values_test.cc
  CUDA device_memory_test.cu
  LIBRARIES ceres_gpu::cec2022 GTest::gmock)

if(CERES_GPU_BUILD_PROGRAMS)
  target_sources(cec2022_test PRIVATE program_test.cc)
  add_dependencies(cec2022_test cec2022)
  if(CERES_GPU_WITH_CUDA)
    add_dependencies(cec2022_test cec2022_differential_evolution)
  endif()
endif()
