ceres_gpu_add_sources(ceres_gpu
  HOST array_problem.cc array_reader.cc builtin_losses.cc evaluation_callback.cc
    parameter_blocks.cc problem_reader.cc program.cc
  UNIFIED cell_matrix.cc column_layout.cc incidence.cc independent_set.cc structure.cc)
