ceres_gpu_add_test(linear_test HOST step_test.cc)
