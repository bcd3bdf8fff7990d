ceres_gpu_add_test(autodiff_test
  HOST autodiff_test.cc
  CUDA evaluate_on_device.cu)
