// Linked with registration.cu in several ways, none of which may lose the GPU.

#include "ceres/problem.h"
#include "ceres_gpu/detail/device_registry.h"
#include "ceres_gpu/solver.h"
#include "gtest/gtest.h"
#include "parity/troublesome_functors.h"
#include "support/test_support.h"

namespace ceres_gpu::test {
namespace {

using Cost = AutoDiffCostFunction<WalledValley, 3, 1, 1>;

TEST(Registration, TheCostFunctionFindsItsKernels) {
  const Cost cost(new WalledValley);
  EXPECT_NE(detail::FindEvaluator(cost.functor_type().evaluator), nullptr);
}

TEST(Registration, TheFunctorRunsOnTheDevice) {
  SKIP_WITHOUT_GPU();
  double x = -1.2, y = 1;
  ceres::Problem problem;
  problem.AddResidualBlock(new Cost(new WalledValley), nullptr, &x, &y);
  Solver::Options options;
  options.linear_solver_type = ceres::DENSE_SCHUR;
  options.dense_linear_algebra_library_type = ceres::CUDA;
  options.require_gpu = true;
  Solver::Summary summary;
  Solve(options, &problem, &summary);
  EXPECT_EQ(summary.termination_type, ceres::CONVERGENCE) << summary.message;
  EXPECT_EQ(summary.num_residual_blocks_on_device, 1);
}

}  // namespace
}  // namespace ceres_gpu::test
