// Recognises Ceres's built-in losses, so that the device can evaluate them.

#ifndef CERES_GPU_INTERNAL_PROGRAM_BUILTIN_LOSSES_H_
#define CERES_GPU_INTERNAL_PROGRAM_BUILTIN_LOSSES_H_

#include <optional>

#include "ceres_gpu/detail/loss.h"

namespace ceres_gpu::internal {

// Their parameters are private, so each is recovered from one evaluation. Null
// is the trivial loss. Returns nothing for any other class.
std::optional<detail::BuiltinLoss> RecognizeLoss(
    const ceres::LossFunction* loss);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PROGRAM_BUILTIN_LOSSES_H_
