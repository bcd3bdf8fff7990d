// The operations of schur_eliminator.h from the Jacobian alone, with neither Z
// nor S in memory. With A = E'E + De,
//
//   rhs = gf - F'E A^-1 ge
//   S x = Df x + F' (I - E A^-1 E') F x
//   ye  = A^-1 (ge - E'F yf).

#ifndef CERES_GPU_INTERNAL_LINEAR_IMPLICIT_SCHUR_H_
#define CERES_GPU_INTERNAL_LINEAR_IMPLICIT_SCHUR_H_

#include <memory>

#include "linear/block_factors.h"
#include "linear/reduced_solver.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

class ImplicitSchur {
 public:
  ImplicitSchur(Executor& executor, const ReducedSystem& system);

  void Eliminate(double* rhs);
  // y <- S x.
  void Multiply(const double* x, double* y);
  // Fills in ye, given yf. y has both.
  void BackSubstitute(double* y);

  const BlockFactors& factors() const { return factors_; }

 private:
  // w = A^-1 (ge - E'u), with or without ge. It goes to `ye`, or if that is
  // null, u += E w.
  void SolveBlocks(bool with_gradient, double* ye);

  Executor& executor_;
  const ReducedSystem system_;
  BlockFactors factors_;
  std::unique_ptr<TransposeProduct> f_transpose_;
  // By residual: the u above.
  Buffer<double> rows_;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_IMPLICIT_SCHUR_H_
