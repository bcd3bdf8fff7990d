// Levenberg-Marquardt over a Model, with the iterations, callbacks and
// termination of the linked ceres::Solve. One thing differs: a cost that
// overflows is a failed evaluation, which in Ceres 2.1 it is not.

#ifndef CERES_GPU_INTERNAL_MINIMIZER_TRUST_REGION_MINIMIZER_H_
#define CERES_GPU_INTERNAL_MINIMIZER_TRUST_REGION_MINIMIZER_H_

#include "ceres/solver.h"
#include "minimizer/model.h"
#include "platform/stopwatch.h"

namespace ceres_gpu::internal {

// Fills in the summary's termination, message, iterations, step counts and
// costs, given its fixed cost. `solve_time` runs from the start of the solve.
// The user's memory is written only if the options ask for that in every
// iteration.
void Minimize(const ceres::Solver::Options& options, Model& model,
              const Stopwatch& solve_time, ceres::Solver::Summary* summary);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_MINIMIZER_TRUST_REGION_MINIMIZER_H_
