// Evaluates residual blocks through ceres::CostFunction::Evaluate.

#ifndef CERES_GPU_INTERNAL_EVALUATION_COST_FUNCTION_BATCH_H_
#define CERES_GPU_INTERNAL_EVALUATION_COST_FUNCTION_BATCH_H_

#include <cstdint>
#include <vector>

#include "program/program.h"

namespace ceres_gpu::internal {

// Evaluates blocks `begin` to `end` on this thread, and returns their cost.
double EvaluateCostFunctions(const ResidualBatch& batch,
                             const std::vector<detail::Argument>& arguments,
                             const detail::BatchOutput& output,
                             std::int64_t begin, std::int64_t end);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_EVALUATION_COST_FUNCTION_BATCH_H_
