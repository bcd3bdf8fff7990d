ceres_gpu_add_executable(cec2022
  HOST bench.cc evaluate.cc generate.cc main.cc solve.cc suite_flags.cc
  LIBRARIES ceres_gpu::cec2022 ceres_gpu_common)

if(CERES_GPU_WITH_CUDA)
  ceres_gpu_add_executable(cec2022_differential_evolution
    CUDA differential_evolution.cu
    LIBRARIES ceres_gpu::cec2022)
endif()
