// Where Solve finds the kernels that a user's .cu file has compiled.

#ifndef CERES_GPU_DETAIL_DEVICE_REGISTRY_H_
#define CERES_GPU_DETAIL_DEVICE_REGISTRY_H_

#include <typeinfo>

#include "ceres_gpu/detail/functor_batch.h"

namespace ceres_gpu::detail {

// The residual blocks whose costs are summed into one partial cost.
inline constexpr int kResidualBlocksPerPartialCost = 128;

// Queues the batch's pass on `stream`, and returns a cudaError_t.
using LaunchFunctors = int (*)(const FunctorBatch& batch, double* partial_costs,
                               CUstream_st* stream);

// Returns true, so that it can initialise a variable.
bool RegisterEvaluator(const std::type_info& evaluator, LaunchFunctors launch);

// Null if the type is not registered.
LaunchFunctors FindEvaluator(const std::type_info& evaluator);

}  // namespace ceres_gpu::detail

#endif  // CERES_GPU_DETAIL_DEVICE_REGISTRY_H_
