ceres_gpu_add_sources(ceres_gpu
  HOST cost_function_batch.cc cpu_evaluator.cc device_registry.cc host_evaluator.cc manifolds.cc
  CUDA functor_check.cc gpu_evaluator.cu
  UNIFIED parameter_space.cc)
