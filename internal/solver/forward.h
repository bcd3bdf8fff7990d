// Hands a problem to ceres::Solve.

#ifndef CERES_GPU_INTERNAL_SOLVER_FORWARD_H_
#define CERES_GPU_INTERNAL_SOLVER_FORWARD_H_

#include <string>

#include "ceres_gpu/array_problem.h"
#include "ceres_gpu/solver.h"

namespace ceres_gpu::internal {

// The summary gives `reason`. The caller's orderings stay as they are. These
// throw InvalidProblem for what would make Ceres abort.
void Forward(const Solver::Options& options, ceres::Problem* problem,
             const std::string& reason, Solver::Summary* summary);
void Forward(const Solver::Options& options, ArrayProblem* problem,
             const std::string& reason, Solver::Summary* summary);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_SOLVER_FORWARD_H_
