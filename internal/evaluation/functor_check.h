// Decides whether the device may evaluate a batch of functors.
//
// nvcc compiles a call to a host-only function into nothing, and says nothing
// if the call is in a system header. So a few of the batch's residual blocks
// are evaluated by the real kernels and on the host, and compared.

#ifndef CERES_GPU_INTERNAL_EVALUATION_FUNCTOR_CHECK_H_
#define CERES_GPU_INTERNAL_EVALUATION_FUNCTOR_CHECK_H_

#include <string>

#include "platform/device_context.h"
#include "program/program.h"

namespace ceres_gpu::internal {

// Returns why it may not, or nothing if it may. The indices must be valid.
std::string WhyNotOnDevice(DeviceContext& context, const Program& program,
                           const ResidualBatch& batch);

// The name of the batch's functor, as its author wrote it.
std::string FunctorName(const ResidualBatch& batch);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_EVALUATION_FUNCTOR_CHECK_H_
