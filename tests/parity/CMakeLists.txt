add_library(parity_support STATIC comparison.cc scene.cc)
ceres_gpu_configure_target(parity_support)
target_compile_options(parity_support PRIVATE -O1)
target_link_libraries(parity_support PUBLIC ceres_gpu_test_support)

ceres_gpu_add_test(parity_test
  HOST
    application_scenes.cc small_problems.cc
    array_test.cc functor_test.cc nist_test.cc preprocessing_test.cc real_data_test.cc robustness_test.cc
    routing_test.cc step_test.cc structure_test.cc termination_test.cc
  CUDA register_functors.cu
  LIBRARIES parity_support)

if(CERES_GPU_BUILD_PROGRAMS)
  ceres_gpu_add_test(levels_test HOST levels_test.cc LIBRARIES parity_support bundle_adjustment)
endif()
