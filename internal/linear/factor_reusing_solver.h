// Factors a dense S at some steps only. At the others, the last factor
// preconditions implicit conjugate gradients, which then need a few iterations
// where block Jacobi needs up to hundreds.
//
// The factor ages as the Jacobian and the damping change. It is renewed once
// the iterations that its age has cost would have paid for a new one.
// A step that has not converged by the time a factorisation takes is factored
// after all, and so are more and more steps after it if that goes on.

#ifndef CERES_GPU_INTERNAL_LINEAR_FACTOR_REUSING_SOLVER_H_
#define CERES_GPU_INTERNAL_LINEAR_FACTOR_REUSING_SOLVER_H_

#include <memory>

#include "linear/reduced_solver.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

struct FactorReuse {
  // A step that factors takes as long as one of this many iterations.
  int break_even_iterations;
  // So many steps at the start all factor. At least 1.
  int num_first_factorizations;
};

std::unique_ptr<ReducedSolver> CreateFactorReusingSolver(
    Executor& executor, const LinearSolverOptions& options,
    const ReducedSystem& system, FactorReuse reuse,
    LinearSolverStatistics* statistics);

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_FACTOR_REUSING_SOLVER_H_
