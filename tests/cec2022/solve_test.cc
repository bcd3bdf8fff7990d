// The adapter through ceres_gpu::Solve, on every back end.

#include <tuple>

#include "cec2022/oracle.h"
#include "ceres_gpu/cec2022_cost_function.h"
#include "ceres_gpu/solver.h"
#include "gtest/gtest.h"
#include "support/test_support.h"

namespace ceres_gpu::cec2022 {
namespace {

using Setting = std::tuple<ceres::DenseLinearAlgebraLibraryType,
                           ceres::LinearSolverType, /*mixed precision=*/bool>;

class Cec2022Solve : public testing::TestWithParam<Setting> {
 protected:
  void SetUp() override {
    std::tie(options_.dense_linear_algebra_library_type,
             options_.linear_solver_type, options_.use_mixed_precision_solves) =
        GetParam();
    options_.require_gpu =
        options_.dense_linear_algebra_library_type == ceres::CUDA;
    options_.logging_type = ceres::SILENT;
    options_.parameter_tolerance = 1e-12;
    if (options_.require_gpu) {
      SKIP_WITHOUT_GPU();
    }
  }

  Solver::Summary Minimize(const Instance& instance, std::vector<double>* x) {
    const bool split = options_.linear_solver_type == ceres::DENSE_SCHUR;
    ceres::CostFunction* function =
        CreateCostFunction(instance, {split}, nullptr).release();
    ceres::Problem problem;
    AddBoundedResidualBlock(function, x->data(), &problem);
    if (split) {
      options_.linear_solver_ordering =
          EliminateFirstBlock(*function, x->data());
    }
    Solver::Summary summary;
    Solve(options_, &problem, &summary);
    EXPECT_EQ(summary.backend,
              options_.require_gpu ? Backend::kGpu : Backend::kCpu)
        << summary.fallback_reason << summary.message;
    if (split) {
      EXPECT_GT(summary.num_schur_eliminations, 0);
      EXPECT_GT(summary.num_backsubstitutions, 0);
    }
    EXPECT_EQ(summary.num_low_precision_factorizations > 0,
              options_.use_mixed_precision_solves);
    return summary;
  }

  void ExpectSmoothFunctionsConverge(int dimension) {
    for (const int function : {1, 2, 4, 5}) {
      Instance instance;
      ASSERT_TRUE(
          MakeSeededInstance(function, dimension, 1, &instance, nullptr));
      std::vector<double> x = PointsNear(instance, 0, 0.1, 1);
      const Solver::Summary summary = Minimize(instance, &x);
      EXPECT_EQ(summary.termination_type, ceres::CONVERGENCE)
          << summary.message;
      EXPECT_GT(summary.initial_cost, 1e-3) << "F" << function;
      EXPECT_LT(OracleValues(instance, x)[0] - Optimum(function), 1e-8)
          << "F" << function << summary.FullReport();
    }
  }

  Solver::Options options_;
};

TEST_P(Cec2022Solve, SmoothFunctionsConverge) {
  ExpectSmoothFunctionsConverge(20);
  ExpectSmoothFunctionsConverge(options_.require_gpu ? 1000 : 80);
}

TEST_P(Cec2022Solve, StopsAtTheBounds) {
  Instance instance = TestInstance(4, 10);
  std::vector<double> x = instance.shifts;
  instance.shifts[0] = 101;
  instance.shifts[9] = -101;
  x[0] = 99.5;
  x[9] = -99.5;
  const Solver::Summary summary = Minimize(instance, &x);
  EXPECT_LT(summary.final_cost, summary.initial_cost);
  EXPECT_EQ(x[0], 100);
  EXPECT_EQ(x[9], -100);
}

INSTANTIATE_TEST_SUITE_P(
    With, Cec2022Solve,
    testing::Combine(testing::Values(ceres::EIGEN, ceres::LAPACK, ceres::CUDA),
                     testing::Values(ceres::DENSE_NORMAL_CHOLESKY,
                                     ceres::DENSE_SCHUR),
                     testing::Bool()),
    [](const auto& info) {
      return std::string(ceres::DenseLinearAlgebraLibraryTypeToString(
                 std::get<0>(info.param))) +
             "_" + ceres::LinearSolverTypeToString(std::get<1>(info.param)) +
             (std::get<2>(info.param) ? "_mixed" : "");
    });

}  // namespace
}  // namespace ceres_gpu::cec2022
