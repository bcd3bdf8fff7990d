// Solves the reduced system by conjugate gradients with a block diagonal
// preconditioner, and stops by Ceres's rule. The options are read at each
// solve.

#ifndef CERES_GPU_INTERNAL_LINEAR_ITERATIVE_REDUCED_SOLVER_H_
#define CERES_GPU_INTERNAL_LINEAR_ITERATIVE_REDUCED_SOLVER_H_

#include <memory>

#include "linear/reduced_solver.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// Multiplies with the Jacobian, and stores neither Z nor S.
std::unique_ptr<ReducedSolver> CreateImplicitReducedSolver(
    Executor& executor, const LinearSolverOptions& options,
    const ReducedSystem& system, LinearSolverStatistics* statistics);

// Forms S, with the `pattern` of FindSchurPattern. The preconditioner is
// SCHUR_JACOBI.
std::unique_ptr<ReducedSolver> CreateExplicitReducedSolver(
    Executor& executor, const LinearSolverOptions& options,
    const ReducedSystem& system, Buffer<std::uint64_t> pattern,
    LinearSolverStatistics* statistics);

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_ITERATIVE_REDUCED_SOLVER_H_
