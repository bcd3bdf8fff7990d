ceres_gpu_add_sources(ceres_gpu
  HOST checked_dense_cholesky.cc eigen_tile_routines.cc factory.cc host_backend.cc
       host_factorization.cc lapack_tile_routines.cc refined_cholesky.cc
  CUDA cuda_backend.cc cuda_dense_cholesky.cc cusolver_factorization.cc
       matrix_kernels.cu tile_factor_kernel.cu tile_factorization.cc
       tile_solve_kernel.cu)
target_link_libraries(ceres_gpu PRIVATE LAPACK::LAPACK)
