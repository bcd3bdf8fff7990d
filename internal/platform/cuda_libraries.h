// cuBLAS, cuSOLVER and cuFFT, loaded at their first call. Linking them would
// cost every program 70 ms and 250 MB, whether or not it uses the GPU.
//
//   Check(CERES_GPU_CUBLAS(cublasDgemm)(handle, ...), "cublasDgemm");

#ifndef CERES_GPU_INTERNAL_PLATFORM_CUDA_LIBRARIES_H_
#define CERES_GPU_INTERNAL_PLATFORM_CUDA_LIBRARIES_H_

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "platform/cuda_check.h"

namespace ceres_gpu::internal {

enum class CudaLibrary { kCublas, kCublasLt, kCusolver, kCufft };

// Throws DeviceError if the library or the function is missing.
void* LoadCudaFunction(CudaLibrary library, const char* name);

void Check(cublasStatus_t status, const char* what);
void Check(cusolverStatus_t status, const char* what);

}  // namespace ceres_gpu::internal

#define CERES_GPU_STRINGIFY(text) #text

// For an overloaded name, such as cublasGemmEx, whose pointer type must be
// given.
#define CERES_GPU_CUDA_FUNCTION_AS(Pointer, library, name)                 \
  ([] {                                                                    \
    static const auto function =                                           \
        reinterpret_cast<Pointer>(::ceres_gpu::internal::LoadCudaFunction( \
            ::ceres_gpu::internal::CudaLibrary::library,                   \
            CERES_GPU_STRINGIFY(name)));                                   \
    return function;                                                       \
  }())

#define CERES_GPU_CUDA_FUNCTION(library, name) \
  CERES_GPU_CUDA_FUNCTION_AS(decltype(&name), library, name)
#define CERES_GPU_CUBLAS(name) CERES_GPU_CUDA_FUNCTION(kCublas, name)
#define CERES_GPU_CUSOLVER(name) CERES_GPU_CUDA_FUNCTION(kCusolver, name)

#endif  // CERES_GPU_INTERNAL_PLATFORM_CUDA_LIBRARIES_H_
