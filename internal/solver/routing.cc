#include "solver/routing.h"

#include "ceres/version.h"

namespace ceres_gpu::internal {
namespace {

// Below these, an iteration on the CPU takes about as long as the GPU's
// launches and transfers, and a program of only such solves would never earn
// back the start of CUDA. Arrays need no transfers, as their functors run on
// the device. The last is for the normal equations, whose size it is.
constexpr std::int64_t kMinGpuResidualBlocks = 16384;
constexpr std::int64_t kMinGpuResidualBlocksInArrays = 3072;
constexpr std::int64_t kMinGpuParameters = 400;

std::string WhyOnlyCeresIterates(const Solver::Options& options) {
#if CERES_VERSION_MAJOR > 2 || CERES_VERSION_MINOR > 1
  if (options.use_spse_initialization) return "use_spse_initialization is set";
#endif
  if (options.preconditioner_type == ceres::JACOBI ||
      options.preconditioner_type == ceres::SCHUR_JACOBI)
    return "";
  return std::string("the preconditioner ") +
         ceres::PreconditionerTypeToString(options.preconditioner_type) +
         " is not accelerated";
}

}  // namespace

std::string WhyOnlyCeres(const Solver::Options& options) {
  if (options.minimizer_type != ceres::TRUST_REGION)
    return "the line search minimizer is not accelerated";
  if (options.trust_region_strategy_type != ceres::LEVENBERG_MARQUARDT)
    return "the dogleg strategy is not accelerated";
  if (options.use_inner_iterations)
    return "inner iterations are not accelerated";
  if (options.check_gradients) return "check_gradients is set";
  if (!options.trust_region_minimizer_iterations_to_dump.empty())
    return "trust_region_minimizer_iterations_to_dump is set";
  switch (options.linear_solver_type) {
    case ceres::DENSE_SCHUR:
    case ceres::SPARSE_SCHUR:
    case ceres::DENSE_NORMAL_CHOLESKY:
      return "";
    case ceres::ITERATIVE_SCHUR:
      return WhyOnlyCeresIterates(options);
    default:
      return std::string(
                 ceres::LinearSolverTypeToString(options.linear_solver_type)) +
             " is not accelerated";
  }
}

std::string WhyTooSmallForGpu(const Solver::Options& options,
                              Interface interface,
                              std::int64_t num_residual_blocks,
                              std::int64_t num_parameters) {
  // With a few residual blocks a parameter block, elimination leaves little;
  // with many parameters a residual block, the dense algebra is the work.
  const bool is_dense =
      options.linear_solver_type == ceres::DENSE_NORMAL_CHOLESKY ||
      num_parameters > 8 * num_residual_blocks;
  const std::int64_t min_residual_blocks = interface == Interface::kArrays
                                               ? kMinGpuResidualBlocksInArrays
                                               : kMinGpuResidualBlocks;
  if (options.require_gpu || num_residual_blocks >= min_residual_blocks ||
      (is_dense && num_parameters >= kMinGpuParameters))
    return "";
  return "the problem is too small to gain from the GPU";
}

}  // namespace ceres_gpu::internal
