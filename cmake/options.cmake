# What a user can set when configuring.

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(ceres_gpu_has_nvcc ON)
else()
  set(ceres_gpu_has_nvcc OFF)
endif()

option(CERES_GPU_WITH_CUDA "Build the GPU back end" ${ceres_gpu_has_nvcc})
option(CERES_GPU_BUILD_PROGRAMS "Build the programs and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(CERES_GPU_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CERES_GPU_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
set(CERES_GPU_TEST_DATA "${PROJECT_SOURCE_DIR}/../shared" CACHE PATH
  "Folder with the public data sets that some tests read")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endif()
