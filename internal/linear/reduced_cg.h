// Conjugate gradients on the reduced system, which stop by Ceres's rule.

#ifndef CERES_GPU_INTERNAL_LINEAR_REDUCED_CG_H_
#define CERES_GPU_INTERNAL_LINEAR_REDUCED_CG_H_

#include <cstdint>
#include <functional>

#include "krylov/conjugate_gradients.h"
#include "linear/linear_solver_types.h"
#include "platform/executor.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

class ReducedCg {
 public:
  // y <- S x.
  using Multiply = std::function<void(const double* x, double* y)>;

  // `num_values` is how many a product with S reads. The options are read at
  // each solve.
  ReducedCg(Executor& executor, const LinearSolverOptions& options,
            std::int64_t size, std::int64_t num_values);

  // As in Ceres, a direction without curvature ends the solve with the steps
  // before it.
  LinearSolveResult Solve(const Multiply& multiply,
                          ConjugateGradients::Preconditioner preconditioner,
                          const double* rhs, double* solution);

 private:
  Executor& executor_;
  const LinearSolverOptions& options_;
  const bool looks_first_;
  ConjugateGradients cg_;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_REDUCED_CG_H_
