// The public face of every back end: checks the arguments and the order of
// calls, and turns exceptions into a status.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_CHECKED_DENSE_CHOLESKY_H_
#define CERES_GPU_INTERNAL_CHOLESKY_CHECKED_DENSE_CHOLESKY_H_

#include <cstdint>
#include <optional>

#include "ceres_gpu/dense_cholesky.h"
#include "cholesky/refined_cholesky.h"

namespace ceres_gpu::internal {

class CheckedDenseCholesky : public DenseCholesky {
 public:
  Result Factorize(const Matrix& matrix, const Hints& hints) final;
  Result Solve(const double* rhs, double* solution) final;
  Result FactorAndSolve(const Matrix& matrix, const Hints& hints,
                        const double* rhs, double* solution) final;

  // See RefinedCholesky. It takes vectors in the back end's memory only, with
  // its device current, and may throw.
  virtual ConjugateGradients::Preconditioner Factor() = 0;

 private:
  // Does a valid call on a system that is not empty. May throw.
  virtual void Run(const CholeskyCall& call, std::int64_t size,
                   Result* result) = 0;

  // Null if the call is valid.
  const char* FindFault(const CholeskyCall& call) const;
  Result CheckAndRun(const CholeskyCall& call);

  // Set while there is a factor to solve with.
  std::optional<std::int64_t> factored_size_;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_CHECKED_DENSE_CHOLESKY_H_
