if(CERES_GPU_BUILD_PROGRAMS)
  ceres_gpu_add_test(bundle_adjuster_test
    HOST bal_test.cc colmap_test.cc program_test.cc
    LIBRARIES bundle_adjustment)
  add_dependencies(bundle_adjuster_test bundle_adjuster solve_benchmark)
endif()
