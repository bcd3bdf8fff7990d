// The table of iterations that a solve prints as it goes.

#ifndef CERES_GPU_INTERNAL_MINIMIZER_PROGRESS_H_
#define CERES_GPU_INTERNAL_MINIMIZER_PROGRESS_H_

#include "ceres/solver.h"

namespace ceres_gpu::internal {

// Prints one row, in Ceres's columns, where the options send it.
void LogIteration(const ceres::Solver::Options& options,
                  const ceres::IterationSummary& row);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_MINIMIZER_PROGRESS_H_
