// Forms S as a dense matrix, and solves with a DenseCholesky.

#ifndef CERES_GPU_INTERNAL_LINEAR_DENSE_REDUCED_SOLVER_H_
#define CERES_GPU_INTERNAL_LINEAR_DENSE_REDUCED_SOLVER_H_

#include <cstdint>
#include <memory>

#include "cholesky/checked_dense_cholesky.h"
#include "linear/reduced_solver.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// Of S and its factor.
double DenseSystemBytes(const LinearSolverOptions& options, std::int64_t size);

class DenseReducedSolver final : public FormedReducedSolver {
 public:
  static constexpr char kName[] = "dense Cholesky";

  DenseReducedSolver(Executor& executor, const LinearSolverOptions& options,
                     const ReducedSystem& system,
                     LinearSolverStatistics* statistics);

  LinearSolveResult Solve(const double* rhs, double radius,
                          double* solution) override;

  // Of the last Solve, which must have succeeded.
  ConjugateGradients::Preconditioner Factor() { return cholesky_->Factor(); }

 private:
  SchurTarget target() override;

  LinearSolverStatistics* statistics_;
  const std::int64_t size_;
  // Blocks with no product are never written, and stay zero.
  Buffer<double> matrix_;
  std::unique_ptr<CheckedDenseCholesky> cholesky_;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_DENSE_REDUCED_SOLVER_H_
