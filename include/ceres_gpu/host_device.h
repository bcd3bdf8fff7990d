// Marks for code that both a plain C++ compiler and nvcc compile.

#ifndef CERES_GPU_HOST_DEVICE_H_
#define CERES_GPU_HOST_DEVICE_H_

#ifdef __CUDACC__
#define CERES_GPU_HOST_DEVICE __host__ __device__
#define CERES_GPU_INLINE __host__ __device__ __forceinline__
#else
#define CERES_GPU_HOST_DEVICE
#define CERES_GPU_INLINE inline __attribute__((always_inline))
#endif

// Unrolls the loop that follows, so that its arrays can stay in registers.
#if defined(__CUDA_ARCH__)
#define CERES_GPU_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__clang__)
#define CERES_GPU_UNROLL
#else
#define CERES_GPU_UNROLL _Pragma("GCC unroll 64")
#endif

// What cudaStream_t points to, so that public headers need no CUDA header.
struct CUstream_st;

#endif  // CERES_GPU_HOST_DEVICE_H_
