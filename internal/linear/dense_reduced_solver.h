// Forms S as a dense matrix, and solves with a DenseCholesky.

#ifndef CERES_GPU_INTERNAL_LINEAR_DENSE_REDUCED_SOLVER_H_
#define CERES_GPU_INTERNAL_LINEAR_DENSE_REDUCED_SOLVER_H_

#include <memory>

#include "linear/reduced_solver.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// If S and its factor cannot fit, throws DeviceError on a device, and
// InvalidProblem on the host.
std::unique_ptr<ReducedSolver> CreateDenseReducedSolver(
    Executor& executor, const LinearSolverOptions& options,
    const ReducedSystem& system, LinearSolverStatistics* statistics);

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_DENSE_REDUCED_SOLVER_H_
