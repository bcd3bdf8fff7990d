// How the solver makes a DenseCholesky and plans its memory.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_FACTORY_H_
#define CERES_GPU_INTERNAL_CHOLESKY_FACTORY_H_

#include <cstdint>
#include <memory>

#include "ceres_gpu/dense_cholesky.h"

namespace ceres_gpu::internal {

class DeviceContext;

// Allocates nothing until the first factorisation. With CUDA and a `shared`
// context, which must outlive the result, it works on that context's stream and
// memory, and ignores the options' device and stream. Throws DeviceError if
// there is no GPU, and std::invalid_argument for options that make no sense.
std::unique_ptr<DenseCholesky> CreateDenseCholesky(
    const DenseCholesky::Options& options, DeviceContext* shared);

// The most that it holds of the back end's memory, beside the caller's matrix,
// an FP64 refactorisation included.
std::int64_t DenseCholeskyWorkspaceBytes(const DenseCholesky::Options& options,
                                         std::int64_t size);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_FACTORY_H_
