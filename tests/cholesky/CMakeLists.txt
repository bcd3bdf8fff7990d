ceres_gpu_add_test(cholesky_test
  HOST dense_cholesky_test.cc
  CUDA device_system.cu)
