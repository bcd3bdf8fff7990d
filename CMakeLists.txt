cmake_minimum_required(VERSION 3.22)
project(ceres_gpu VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/options.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
include(cmake/functors.cmake)

# Each folder of internal/ adds its sources to this one library.
add_library(ceres_gpu STATIC)
add_library(ceres_gpu::ceres_gpu ALIAS ceres_gpu)
ceres_gpu_configure_target(ceres_gpu)
target_compile_features(ceres_gpu PUBLIC cxx_std_17)
target_include_directories(ceres_gpu PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:include>)
target_link_libraries(ceres_gpu
  PUBLIC Ceres::ceres
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(CERES_GPU_WITH_CUDA)
  target_link_libraries(ceres_gpu PRIVATE CUDA::cudart_static)
  # For ceres_gpu_add_functors.
  set_target_properties(ceres_gpu PROPERTIES
    CERES_GPU_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}"
    EXPORT_PROPERTIES CERES_GPU_CUDA_ARCHITECTURES)
endif()

add_subdirectory(internal/platform)
add_subdirectory(internal/krylov)
add_subdirectory(internal/cholesky)
add_subdirectory(internal/program)
add_subdirectory(internal/evaluation)
add_subdirectory(internal/linear)
add_subdirectory(internal/minimizer)
add_subdirectory(internal/solver)

add_subdirectory(internal/cec2022)

add_subdirectory(takeover)

if(CERES_GPU_BUILD_PROGRAMS)
  add_subdirectory(internal/device_bench)
  add_subdirectory(examples)
  add_subdirectory(benchmarks)
endif()

if(CERES_GPU_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/package.cmake)
endif()
