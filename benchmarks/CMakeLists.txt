# Timings beside the peers. Tests never time anything.
ceres_gpu_add_executable(solve_benchmark HOST solve_benchmark.cc LIBRARIES bundle_adjustment)

if(CERES_GPU_WITH_CUDA)
  ceres_gpu_add_executable(cec2022_benchmark
    HOST cec2022_benchmark.cc LIBRARIES ceres_gpu::cec2022)
  target_include_directories(cec2022_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  ceres_gpu_add_executable(cholesky_benchmark
    HOST cholesky_benchmark.cc
    CUDA ${PROJECT_SOURCE_DIR}/tests/cholesky/device_system.cu
    LIBRARIES ceres_gpu_common LAPACK::LAPACK)
  target_include_directories(cholesky_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/tests/cholesky)
endif()

find_package(benchmark QUIET)
if(benchmark_FOUND)
  ceres_gpu_add_executable(autodiff_benchmark HOST autodiff_benchmark.cc LIBRARIES benchmark::benchmark)
endif()
