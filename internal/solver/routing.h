// Decides, from options and counts alone, what solves a problem.

#ifndef CERES_GPU_INTERNAL_SOLVER_ROUTING_H_
#define CERES_GPU_INTERNAL_SOLVER_ROUTING_H_

#include <cstdint>
#include <string>

#include "ceres_gpu/solver.h"

namespace ceres_gpu::internal {

// Why these options need ceres::Solve; empty if they do not.
std::string WhyOnlyCeres(const Solver::Options& options);

enum class Interface { kProblem, kArrays };

// Why a problem of this size is faster on the CPU; empty if it is not.
std::string WhyTooSmallForGpu(const Solver::Options& options,
                              Interface interface,
                              std::int64_t num_residual_blocks,
                              std::int64_t num_parameters);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_SOLVER_ROUTING_H_
