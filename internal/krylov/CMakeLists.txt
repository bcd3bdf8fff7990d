ceres_gpu_add_sources(ceres_gpu
  HOST conjugate_gradients.cc
  CUDA device_cg_backend.cu)
