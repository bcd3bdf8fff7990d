// How the thread blocks of one kernel hand data to each other, in two ways.
//
// A counter, released after the data, costs a fence and two trips through L2,
// but any number of blocks can wait on it cheaply. On a critical path the data
// is its own flag instead: it starts as a NaN that no writer produces, and the
// reader loads it until it has changed, which costs one trip.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_TILE_EXCHANGE_CUH_
#define CERES_GPU_INTERNAL_CHOLESKY_TILE_EXCHANGE_CUH_

#include <cuda_runtime.h>

// Devices before Volta lack these memory orders, and never run the tile
// kernels.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define CERES_GPU_ORDERED(order) "volatile"
#else
#define CERES_GPU_ORDERED(order) order ".gpu"
#endif

namespace ceres_gpu::internal {

// Memory filled with kPendingByte holds pending numbers, and counters at -1.
__device__ __forceinline__ bool IsPending(float value) {
  return __float_as_int(value) == -1;
}
__device__ __forceinline__ bool IsPending(double value) {
  return __double2hiint(value) == -1;
}
__device__ __forceinline__ bool IsPending(double2 pair) {
  return IsPending(pair.x) | IsPending(pair.y);
}

// These bypass L1. The value sent must not be pending.
__device__ __forceinline__ void Send(float value, float* to) {
  asm volatile(
      "st." CERES_GPU_ORDERED("relaxed") ".global.f32 [%0], %1;" ::"l"(to),
      "f"(value));
}
__device__ __forceinline__ void Send(double value, double* to) {
  asm volatile(
      "st." CERES_GPU_ORDERED("relaxed") ".global.f64 [%0], %1;" ::"l"(to),
      "d"(value));
}
// A NaN from the caller's matrix that looks pending is sent as another NaN.
__device__ __forceinline__ void Send(double2 pair, double2* to) {
  const auto settled = [](double value) {
    return __hiloint2double(
        min(static_cast<unsigned>(__double2hiint(value)), ~1U),
        __double2loint(value));
  };
  asm volatile("st." CERES_GPU_ORDERED(
                   "relaxed") ".global.v2.f64 [%0], {%1, %2};" ::"l"(to),
               "d"(settled(pair.x)), "d"(settled(pair.y)));
}

__device__ __forceinline__ float Peek(const float* at) {
  float value;
  asm volatile("ld." CERES_GPU_ORDERED("relaxed") ".global.f32 %0, [%1];"
               : "=f"(value)
               : "l"(at));
  return value;
}
__device__ __forceinline__ double Peek(const double* at) {
  double value;
  asm volatile("ld." CERES_GPU_ORDERED("relaxed") ".global.f64 %0, [%1];"
               : "=d"(value)
               : "l"(at));
  return value;
}
__device__ __forceinline__ double2 Peek(const double2* at) {
  double2 pair;
  asm volatile(
      "ld." CERES_GPU_ORDERED("relaxed") ".global.v2.f64 {%0, %1}, [%2];"
      : "=d"(pair.x), "=d"(pair.y)
      : "l"(at));
  return pair;
}

__device__ __forceinline__ int LoadAcquire(const int* counter) {
  int value;
  asm volatile("ld." CERES_GPU_ORDERED("acquire") ".global.s32 %0, [%1];"
               : "=r"(value)
               : "l"(counter)
               : "memory");
  return value;
}

// Covers all that the block wrote before its last barrier.
__device__ __forceinline__ void StoreRelease(int* counter, int value) {
  asm volatile(
      "st." CERES_GPU_ORDERED("release") ".global.s32 [%0], %1;" ::"l"(counter),
      "r"(value)
      : "memory");
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_TILE_EXCHANGE_CUH_
