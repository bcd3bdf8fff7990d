// Forms the non-zero blocks of S, and factors them in FP64 as a SparsePlan
// says: in tiles where S is, or by CHOLMOD on the host.

#ifndef CERES_GPU_INTERNAL_LINEAR_SPARSE_REDUCED_SOLVER_H_
#define CERES_GPU_INTERNAL_LINEAR_SPARSE_REDUCED_SOLVER_H_

#include <memory>

#include "linear/reduced_solver.h"
#include "linear/sparse_plan.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// `pattern` is from FindSchurPattern.
std::unique_ptr<ReducedSolver> CreateSparseReducedSolver(
    Executor& executor, const ReducedSystem& system,
    Buffer<std::uint64_t> pattern, const SparsePlan& plan,
    LinearSolverStatistics* statistics);

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_SPARSE_REDUCED_SOLVER_H_
