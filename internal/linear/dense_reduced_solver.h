// Forms S as a dense matrix, and solves with a DenseCholesky.

#ifndef CERES_GPU_INTERNAL_LINEAR_DENSE_REDUCED_SOLVER_H_
#define CERES_GPU_INTERNAL_LINEAR_DENSE_REDUCED_SOLVER_H_

#include <memory>

#include "linear/reduced_solver.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// Of S and its factor.
double DenseSystemBytes(const LinearSolverOptions& options, std::int64_t size);

std::unique_ptr<ReducedSolver> CreateDenseReducedSolver(
    Executor& executor, const LinearSolverOptions& options,
    const ReducedSystem& system, LinearSolverStatistics* statistics);

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_DENSE_REDUCED_SOLVER_H_
