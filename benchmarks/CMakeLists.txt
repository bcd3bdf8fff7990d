# Timings beside the peers. Tests never time anything.
ceres_gpu_add_executable(solve_benchmark HOST solve_benchmark.cc LIBRARIES bundle_adjustment)
