// The CEC 2022 functions as least-squares problems for Ceres and ceres_gpu.
//
//   std::vector<double> x = ...;  // The start, inside the bounds.
//   ceres::Problem problem;
//   cec2022::AddBoundedResidualBlock(
//       cec2022::CreateCostFunction(instance, {}, &error).release(), x.data(),
//       &problem);

#ifndef CERES_GPU_CEC2022_COST_FUNCTION_H_
#define CERES_GPU_CEC2022_COST_FUNCTION_H_

#include <memory>
#include <string>

#include "ceres/cost_function.h"
#include "ceres/ordered_groups.h"
#include "ceres/problem.h"
#include "ceres_gpu/cec2022_instance.h"

namespace ceres_gpu::cec2022 {

// ceres_gpu::Solve leaves a larger block in the reduced system.
inline constexpr int kLargestEliminatedBlock = 32;

struct CostFunctionOptions {
  // Makes x two parameter blocks, so that a Schur solver has one to eliminate.
  bool split = false;
  // With `split`, from 1 to D - 1. The default, 0, is D / 2, or
  // kLargestEliminatedBlock if that is less.
  int first_block_size = 0;
};

// Residuals r with |r|^2 / 2 = F(x) - F*, and their exact Jacobian, which has
// zeros where a derivative does not exist. The result is safe for several
// threads. It is null, with the cause in `error`, on failure.
std::unique_ptr<ceres::CostFunction> CreateCostFunction(
    const Instance& instance, const CostFunctionOptions& options,
    std::string* error);

// Problem::AddResidualBlock, with the same ownership, on the D values at x. It
// also bounds them to [-100, 100].
ceres::ResidualBlockId AddBoundedResidualBlock(
    ceres::CostFunction* cost_function, double* x, ceres::Problem* problem);

// A linear_solver_ordering that eliminates a split cost function's first block.
std::shared_ptr<ceres::ParameterBlockOrdering> EliminateFirstBlock(
    const ceres::CostFunction& cost_function, double* x);

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_CEC2022_COST_FUNCTION_H_
