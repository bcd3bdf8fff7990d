ceres_gpu_add_test(linear_test HOST step_test.cc)
if(CERES_GPU_BUILD_PROGRAMS)
  ceres_gpu_add_test(scale_test HOST real_step_test.cc scale_test.cc
    LIBRARIES bundle_adjustment)
endif()
