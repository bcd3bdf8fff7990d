// How the solver makes a DenseCholesky and plans its memory.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_FACTORY_H_
#define CERES_GPU_INTERNAL_CHOLESKY_FACTORY_H_

#include <cstdint>
#include <memory>

#include "cholesky/checked_dense_cholesky.h"

namespace ceres_gpu::internal {

class DeviceContext;

// With CUDA and a `shared` context, which must outlive the result, it works on
// that context's stream and memory, and ignores the options' device and stream.
// Given the `size` to come, CUDA loads its libraries and allocates its factor
// now rather than in the first call. Throws DeviceError, and
// std::invalid_argument for options that make no sense.
std::unique_ptr<CheckedDenseCholesky> CreateDenseCholesky(
    const DenseCholesky::Options& options, DeviceContext* shared,
    std::int64_t size = 0);

// The most that it holds of the back end's memory, beside the caller's matrix,
// an FP64 refactorisation included.
std::int64_t DenseCholeskyWorkspaceBytes(const DenseCholesky::Options& options,
                                         std::int64_t size);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_FACTORY_H_
