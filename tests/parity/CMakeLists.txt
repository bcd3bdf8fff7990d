ceres_gpu_add_test(parity_test
  HOST
    application_scenes.cc comparison.cc scene.cc small_problems.cc
    array_test.cc functor_test.cc nist_test.cc preprocessing_test.cc real_data_test.cc robustness_test.cc
    routing_test.cc step_test.cc structure_test.cc termination_test.cc
  CUDA register_functors.cu)
