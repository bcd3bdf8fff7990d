# Timings beside the peers. Tests never time anything.
ceres_gpu_add_executable(solve_benchmark HOST solve_benchmark.cc LIBRARIES bundle_adjustment)

if(CERES_GPU_WITH_CUDA)
  ceres_gpu_add_executable(cec2022_benchmark
    HOST cec2022_benchmark.cc LIBRARIES ceres_gpu::cec2022)
  target_include_directories(cec2022_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/tests)
endif()
