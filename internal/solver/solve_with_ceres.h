// The one call of ceres::Solve in the library.

#ifndef CERES_GPU_INTERNAL_SOLVER_SOLVE_WITH_CERES_H_
#define CERES_GPU_INTERNAL_SOLVER_SOLVE_WITH_CERES_H_

#include "ceres/solver.h"

namespace ceres_gpu::internal {

void SolveWithCeres(const ceres::Solver::Options& options,
                    ceres::Problem* problem, ceres::Solver::Summary* summary);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_SOLVER_SOLVE_WITH_CERES_H_
