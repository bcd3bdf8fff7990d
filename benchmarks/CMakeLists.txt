# Timings beside the peers: see README.md. Tests never time anything.

# The matrices and the oracle are the tests' own, and need no test framework.
add_library(benchmark_timings STATIC)
ceres_gpu_configure_target(benchmark_timings)
ceres_gpu_add_sources(benchmark_timings
  HOST cec2022_timing.cc cholesky_timing.cc solve_timing.cc
       ${PROJECT_SOURCE_DIR}/tests/cec2022/oracle.cc
  CUDA cholesky_timing_gpu.cc ${PROJECT_SOURCE_DIR}/tests/cholesky/device_system.cu)
target_include_directories(benchmark_timings PUBLIC . ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(benchmark_timings PUBLIC bundle_adjustment ceres_gpu::cec2022 LAPACK::LAPACK)

foreach(name solve cholesky cec2022)
  ceres_gpu_add_executable(${name}_benchmark HOST ${name}_benchmark.cc LIBRARIES benchmark_timings)
endforeach()

# These only arrange what is timed, so they only have to compile fast.
set(arrangements
  suite/cost_plot.cc suite/file_cases.cc suite/kernel_cases.cc suite/main.cc
  suite/process_cases.cc suite/results.cc suite/scenes.cc suite/small_cases.cc
  suite/solve_cases.cc suite/suite.cc)
set_source_files_properties(${arrangements} PROPERTIES COMPILE_OPTIONS -O1)
ceres_gpu_add_executable(benchmark_suite
  HOST ${arrangements} suite/unlisted_shape.cc LIBRARIES benchmark_timings)
add_dependencies(benchmark_suite bundle_adjuster)

# A program that the launcher can take over.
if(TARGET ceres_gpu_run)
  ceres_gpu_add_executable(bundle_adjuster_on_shared_ceres
    HOST $<TARGET_OBJECTS:bundle_adjuster>
    LIBRARIES ${CERES_GPU_SHARED_CERES} bundle_adjustment)
  add_dependencies(benchmark_suite ceres_gpu_run bundle_adjuster_on_shared_ceres)
endif()

find_package(benchmark QUIET)
if(benchmark_FOUND)
  ceres_gpu_add_executable(autodiff_benchmark HOST autodiff_benchmark.cc LIBRARIES benchmark::benchmark)
endif()
