// A_k (x - o_k) for a population in float or double, on Hopper's FP64 tensor
// cores. cuBLAS would need x - o_k written to memory first, by one more launch.

#ifndef CERES_GPU_INTERNAL_CEC2022_SHIFTED_PRODUCT_H_
#define CERES_GPU_INTERNAL_CEC2022_SHIFTED_PRODUCT_H_

#include <cuda_runtime_api.h>

#include <cstdint>

#include "cec2022/layout.h"

namespace ceres_gpu::cec2022 {

// Beyond this, cuBLAS's faster product makes up for that.
inline constexpr int kMaxShiftedDimension = 320;

// All arrays are aligned to two entries, and the dimension and strides are
// even.
template <typename T>
struct ShiftedProduct {
  int dimension;
  int num_matrices;
  const T* shifts[kMaxComponents];  // One for each matrix.
  const T* matrices;                // Stacked, row-major.
  std::int64_t matrix_stride;
  const T* points;
  std::int64_t num_points;
  T* products;  // For each point, num_matrices x dimension.
  std::int64_t product_stride;
};

// Whether the current device can run the kernel well. Call it before a launch.
template <typename T>
bool PrepareShiftedProduct(const cudaDeviceProp& properties);

template <typename T>
void LaunchShiftedProduct(const ShiftedProduct<T>& product,
                          cudaStream_t stream);

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_SHIFTED_PRODUCT_H_
