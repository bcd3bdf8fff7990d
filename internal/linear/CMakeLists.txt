ceres_gpu_add_sources(ceres_gpu
  HOST block_graph.cc block_orderings.cc cholmod_cholesky.cc schur_pattern_cpu.cc
    schur_product_cpu.cc sparse_plan.cc tile_cholesky_cpu.cc tile_plan.cc
    transpose_product_cpu.cc
  CUDA nearness_order.cu product_list.cu schur_pattern_gpu.cu schur_product_gpu.cu
    tile_cholesky_gpu.cu transpose_product_gpu.cu
  UNIFIED block_factors.cc block_jacobi.cc dense_reduced_solver.cc
    factor_reusing_solver.cc implicit_schur.cc iterative_reduced_solver.cc
    method_costs.cc normal_equations.cc reduced_cg.cc reduced_solver.cc
    schur_diagonal.cc schur_eliminator.cc schur_solver.cc solver_choice.cc
    sparse_reduced_solver.cc sparse_schur_matrix.cc)
target_include_directories(ceres_gpu SYSTEM PRIVATE ${CERES_GPU_CHOLMOD_INCLUDE_DIR})
target_link_libraries(ceres_gpu PRIVATE ${CERES_GPU_CHOLMOD_LIBRARY})
