ceres_gpu_add_sources(ceres_gpu
  HOST schur_product_cpu.cc transpose_product_cpu.cc
  CUDA product_list.cu schur_product_gpu.cu transpose_product_gpu.cu
  UNIFIED block_factors.cc dense_reduced_solver.cc normal_equations.cc reduced_solver.cc
    schur_eliminator.cc schur_solver.cc)
