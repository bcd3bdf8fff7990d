// Launchers of the kernels that read the caller's FP64 matrix, or convert to
// and from a library's precision. They only enqueue work, and run on any
// device.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_MATRIX_KERNELS_H_
#define CERES_GPU_INTERNAL_CHOLESKY_MATRIX_KERNELS_H_

#include <cuda_runtime_api.h>

#include <cstdint>

#include "cholesky/backend.h"
#include "krylov/cg_state.h"

namespace ceres_gpu::internal {

// scale = 1 / sqrt(diagonal).
void LaunchComputeScale(const MatrixView& matrix, double* scale,
                        cudaStream_t stream);

std::int64_t SymmetricProductWorkspaceEntries(std::int64_t size);

// y = A x, unless `cg` has stopped.
void LaunchSymmetricProduct(const MatrixView& matrix, const double* x,
                            double* y, const CgState* cg, double* workspace,
                            cudaStream_t stream);

// A factor in cuSOLVER's layout. `scale` and `cg` are as in Factorization.
template <class Real>
struct LibraryFactor {
  Real* values = nullptr;
  std::int64_t size = 0;
  std::int64_t leading_dimension = 0;
  const double* scale = nullptr;
  int* failed = nullptr;

  // The lower triangle = D A D + shift I.
  void LaunchLoadMatrix(const MatrixView& matrix, double shift,
                        cudaStream_t stream) const;
  // Sets `failed` if `info` is not 0 or a pivot is not finite.
  void LaunchCheckPivots(const int* info, cudaStream_t stream) const;
  void LaunchLoadVector(const double* rhs, const CgState* cg, Real* vector,
                        cudaStream_t stream) const;
  // Sets `failed` if an entry is not finite.
  void LaunchStoreVector(const Real* vector, const CgState* cg,
                         double* solution, cudaStream_t stream) const;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_MATRIX_KERNELS_H_
