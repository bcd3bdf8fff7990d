# The libraries that ceres_gpu itself stands on.

find_package(Ceres 2.1 REQUIRED)
find_package(Threads REQUIRED)
find_package(LAPACK REQUIRED)
# SuiteSparse has a CMake package only from version 7.
find_path(CERES_GPU_CHOLMOD_INCLUDE_DIR cholmod.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(CERES_GPU_CHOLMOD_LIBRARY cholmod REQUIRED)

if(CERES_GPU_WITH_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for Turing, Ampere and Hopper; later cards compile the PTX.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
endif()
