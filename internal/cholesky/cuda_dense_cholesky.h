// DenseCholesky on a CUDA device, for arguments in host or device memory.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_CUDA_DENSE_CHOLESKY_H_
#define CERES_GPU_INTERNAL_CHOLESKY_CUDA_DENSE_CHOLESKY_H_

#include <cstdint>
#include <memory>

#include "cholesky/checked_dense_cholesky.h"
#include "cholesky/cuda_backend.h"

namespace ceres_gpu::internal {

// `shared` and `size` are as in CreateDenseCholesky.
std::unique_ptr<CheckedDenseCholesky> CreateCudaDenseCholesky(
    const DenseCholesky::Options& options, DeviceContext* shared,
    const CudaTuning& tuning, std::int64_t size = 0);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_CUDA_DENSE_CHOLESKY_H_
