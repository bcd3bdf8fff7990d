// The CholeskyBackend of EIGEN and LAPACK. Its low precision is FP32.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_HOST_BACKEND_H_
#define CERES_GPU_INTERNAL_CHOLESKY_HOST_BACKEND_H_

#include <memory>

#include "ceres_gpu/dense_cholesky.h"
#include "cholesky/backend.h"

namespace ceres_gpu::internal {

std::unique_ptr<CholeskyBackend> CreateHostBackend(
    const DenseCholesky::Options& options);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_HOST_BACKEND_H_
