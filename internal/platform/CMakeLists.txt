ceres_gpu_add_sources(ceres_gpu
  HOST host_executor.cc memory.cc parallel_for.cc
  CUDA cuda_libraries.cc device.cc device_context.cc device_executor.cu
    staging_ring.cc)

if(CERES_GPU_WITH_CUDA)
  target_compile_definitions(ceres_gpu PRIVATE
    CERES_GPU_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
else()
  target_sources(ceres_gpu PRIVATE device_without_cuda.cc)
endif()
