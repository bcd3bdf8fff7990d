ceres_gpu_add_sources(ceres_gpu
  HOST forward.cc options.cc own_solve.cc report.cc routing.cc solve.cc solve_with_ceres.cc
    summary.cc)
