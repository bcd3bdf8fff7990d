// A_k (x - o_k) for a population, on Hopper's FP64 tensor cores. cuBLAS would
// need x - o_k written to memory first, which adds a sixth to the time.

#ifndef CERES_GPU_INTERNAL_CEC2022_SHIFTED_PRODUCT_H_
#define CERES_GPU_INTERNAL_CEC2022_SHIFTED_PRODUCT_H_

#include <cuda_runtime_api.h>

#include <cstdint>

#include "cec2022/layout.h"

namespace ceres_gpu::cec2022 {

// All arrays are aligned to 16 bytes, and the dimension and strides are even.
struct ShiftedProduct {
  int dimension;
  int num_matrices;
  const double* shifts[kMaxComponents];  // One for each matrix.
  const double* matrices;                // Stacked, row-major.
  std::int64_t matrix_stride;
  const double* points;
  std::int64_t num_points;
  double* products;  // For each point, num_matrices x dimension.
  std::int64_t product_stride;
};

// Whether the current device can run the kernel well. Call it before a launch.
bool PrepareShiftedProduct(const cudaDeviceProp& properties);

// The smallest population at which it is faster than cuBLAS.
std::int64_t MinPointsForShiftedProduct(const Layout& layout,
                                        const cudaDeviceProp& properties);

void LaunchShiftedProduct(const ShiftedProduct& product, cudaStream_t stream);

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_SHIFTED_PRODUCT_H_
