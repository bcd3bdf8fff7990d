// The Cholesky factors L of the blocks of E'E + De, and z = L^-1 ge. See
// schur_eliminator.h.

#ifndef CERES_GPU_INTERNAL_LINEAR_BLOCK_FACTORS_H_
#define CERES_GPU_INTERNAL_LINEAR_BLOCK_FACTORS_H_

#include "linear/normal_equations.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

class BlockFactors {
 public:
  BlockFactors(Executor& executor, const Structure& structure);

  // `damping` is the diagonal of D.
  void Update(const NormalEquations& equations, const double* damping);

  // The lower triangles of L^-1; see eliminated_sizes.h.
  const double* inverses() const { return inverses_.data(); }
  const double* whitened_gradient() const { return whitened_gradient_.data(); }

 private:
  Executor& executor_;
  const ColumnLayout& columns_;
  Buffer<double> inverses_;
  Buffer<double> whitened_gradient_;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_BLOCK_FACTORS_H_
