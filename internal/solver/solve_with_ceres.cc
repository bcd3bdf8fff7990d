#include "solver/solve_with_ceres.h"

namespace ceres_gpu::internal {

void SolveWithCeres(const ceres::Solver::Options& options,
                    ceres::Problem* problem, ceres::Solver::Summary* summary) {
  ceres::Solve(options, problem, summary);
}

}  // namespace ceres_gpu::internal
