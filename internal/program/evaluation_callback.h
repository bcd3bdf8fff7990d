// Finds a problem's evaluation callback, which must not be ignored.

#ifndef CERES_GPU_INTERNAL_PROGRAM_EVALUATION_CALLBACK_H_
#define CERES_GPU_INTERNAL_PROGRAM_EVALUATION_CALLBACK_H_

#include "ceres/problem.h"

namespace ceres_gpu::internal {

// Null if it has none.
ceres::EvaluationCallback* EvaluationCallbackOf(const ceres::Problem& problem);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PROGRAM_EVALUATION_CALLBACK_H_
