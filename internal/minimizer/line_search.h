// The projected Armijo search that shortens a step in a problem with bounds.

#ifndef CERES_GPU_INTERNAL_MINIMIZER_LINE_SEARCH_H_
#define CERES_GPU_INTERNAL_MINIMIZER_LINE_SEARCH_H_

#include "ceres/solver.h"
#include "minimizer/model.h"

namespace ceres_gpu::internal {

// Returns the first t that decreases `cost` enough along the model's step,
// whose derivative is `slope`; or 1 if it finds none. Adds to the summary's
// line-search counts and times.
double SearchAlongStep(const ceres::Solver::Options& options, Model& model,
                       double cost, double slope,
                       ceres::Solver::Summary* summary);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_MINIMIZER_LINE_SEARCH_H_
