ceres_gpu_add_test(cec2022_test
  HOST oracle.cc values_test.cc
  LIBRARIES ceres_gpu::cec2022)
