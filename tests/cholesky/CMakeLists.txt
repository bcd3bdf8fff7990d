ceres_gpu_add_test(cholesky_test
  HOST automatic_precision_test.cc conjugate_gradients_test.cc dense_cholesky_test.cc
  CUDA cuda_dense_cholesky_test.cc device_system.cu)
