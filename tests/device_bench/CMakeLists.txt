if(CERES_GPU_BUILD_PROGRAMS)
  ceres_gpu_add_test(device_bench_test
    HOST measuring_test.cc program_test.cc report_test.cc summary_data_test.cc
    LIBRARIES ceres_gpu_device_bench_internal)
  add_dependencies(device_bench_test device_bench)
endif()
