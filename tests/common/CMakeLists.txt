if(CERES_GPU_BUILD_PROGRAMS)
  ceres_gpu_add_test(common_test HOST common_test.cc LIBRARIES ceres_gpu_common)
endif()
