// The text of a summary.

#ifndef CERES_GPU_INTERNAL_SOLVER_REPORT_H_
#define CERES_GPU_INTERNAL_SOLVER_REPORT_H_

#include <string>

#include "ceres_gpu/solver.h"

namespace ceres_gpu::internal {

// What a plain ceres::Solver::Summary has no fields for, to end its message
// with.
std::string MessageSuffix(const Solver::Summary& summary);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_SOLVER_REPORT_H_
