// The adapter's cost and Jacobians.

#include <cmath>

#include "cec2022/oracle.h"
#include "ceres/gradient_checker.h"
#include "ceres_gpu/cec2022_cost_function.h"
#include "gtest/gtest.h"

namespace ceres_gpu::cec2022 {
namespace {

struct Linearization {
  Linearization(const ceres::CostFunction& function, const double* x)
      : residuals(function.num_residuals()),
        jacobian(function.num_residuals(),
                 function.parameter_block_sizes()[0]) {
    double* block = jacobian.data();
    EXPECT_TRUE(function.Evaluate(&x, residuals.data(), &block));
  }
  ceres::Vector residuals;
  ceres::Matrix jacobian;
};

class Cec2022CostFunction : public testing::TestWithParam<int> {
 protected:
  static constexpr int kDimension = 20;
  const std::vector<Instance> instances_ = {
      TestInstance(GetParam(), kDimension),
      TestInstance(GetParam(), kDimension, Definition::kGpuBenchmarks)};
};

TEST_P(Cec2022CostFunction, CostIsTheErrorAndEverythingIsFinite) {
  for (const Instance& instance : instances_) {
    const auto function = CreateCostFunction(instance, {}, nullptr);
    const int count = static_cast<int>(instance.shifts.size()) / kDimension;
    for (int k = 0; k < count; ++k) {
      for (const double radius : {0.0, 1e-3, 1.0, 100.0, 700.0, 2e4}) {
        const std::vector<double> x = PointsNear(instance, k, radius, 1);
        const Linearization at(*function, x.data());
        const double value = OracleValues(instance, x)[0];
        EXPECT_NEAR(at.residuals.squaredNorm() / 2, value - Optimum(GetParam()),
                    (radius > kBound ? 1e-10 : 1e-12) * value)
            << "within " << radius << " of shift " << k;
        EXPECT_TRUE(at.jacobian.allFinite());
      }
    }
  }
}

TEST_P(Cec2022CostFunction, HasTheStatedNumberOfResiduals) {
  constexpr int kCounts[] = {22, 38, 38, 40, 41, 25, 31, 29, 122, 83, 183, 166};
  EXPECT_EQ(CreateCostFunction(instances_[0], {}, nullptr)->num_residuals(),
            kCounts[GetParam() - 1]);
}

TEST_P(Cec2022CostFunction, PassesTheGradientChecker) {
  // Katsuura's rows have a kink every 2^-33; the next test has them.
  const int first_rough = GetParam() == 7 ? 3 : 0;
  const int num_rough = GetParam() == 7 ? 4 : GetParam() == 8 ? 6 : 0;
  ceres::NumericDiffOptions differences;
  // F10 has tiny entries, for which rounding outweighs a long step's error.
  differences.ridders_relative_initial_step_size =
      GetParam() == 10 ? 1e-4 : 1e-6;
  for (const Instance& instance : instances_) {
    const auto function =
        CreateCostFunction(instance, {/*split=*/true}, nullptr);
    const std::vector<const ceres::Manifold*>* no_manifolds = nullptr;
    const ceres::GradientChecker checker(function.get(), no_manifolds,
                                         differences);
    for (const double radius : {0.3, 5.0, 50.0}) {
      const std::vector<double> x = PointsNear(instance, 0, radius, 1);
      const double* blocks[] = {x.data(), x.data() + kDimension / 2};
      ceres::GradientChecker::ProbeResults results;
      EXPECT_TRUE(checker.Probe(blocks, 1e-3, &results) || num_rough > 0)
          << results.error_log;
      // That verdict is on single entries, some far too small for differences
      // to resolve any better. Whole rows agree more closely.
      for (int row = 0; row < function->num_residuals(); ++row) {
        if (row >= first_rough && row < first_rough + num_rough) continue;
        for (int block = 0; block < 2; ++block) {
          const auto exact = results.jacobians[block].row(row);
          EXPECT_LE(
              (exact - results.numeric_jacobians[block].row(row)).norm(),
              1e-6 * (exact.norm() + std::abs(results.residuals[row])) + 1e-9)
              << "row " << row << " within " << radius;
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(F, Cec2022CostFunction, testing::Range(1, 13),
                         testing::PrintToStringParamName());

TEST(Cec2022Katsuura, SlopesAreThoseBetweenTheKinks) {
  constexpr int kDimension = 10;
  constexpr int kKatsuuraRows = 3;
  constexpr double kStep = 0x1p-38;
  const Instance instance = TestInstance(8, kDimension);
  const auto function = CreateCostFunction(instance, {}, nullptr);
  std::vector<double> x = PointsNear(instance, 0, 1, 1);
  const Linearization at(*function, x.data());
  x[0] += kStep;
  const ceres::Vector slopes =
      (Linearization(*function, x.data()).residuals - at.residuals) / kStep;
  for (int row = 0; row < kKatsuuraRows; ++row) {
    EXPECT_NEAR(slopes[row], at.jacobian(row, 0),
                1e-2 * at.jacobian.row(row).norm());
  }
}

TEST(Cec2022Blocks, AreSizedBoundedAndOrdered) {
  const auto sizes = [](int dimension, CostFunctionOptions options) {
    const auto function =
        CreateCostFunction(TestInstance(1, dimension), options, nullptr);
    return function ? function->parameter_block_sizes() : std::vector<int>();
  };
  EXPECT_EQ(sizes(21, {}), std::vector({21}));
  EXPECT_EQ(sizes(21, {true}), std::vector({10, 11}));
  EXPECT_EQ(sizes(100, {true}), std::vector({32, 68}));
  EXPECT_EQ(sizes(21, {true, 3}), std::vector({3, 18}));
  EXPECT_TRUE(sizes(21, {true, 21}).empty());
  EXPECT_TRUE(sizes(21, {false, 3}).empty());

  double x[5] = {};
  ceres::Problem problem;
  ceres::CostFunction* function =
      CreateCostFunction(TestInstance(1, 5), {true}, nullptr).release();
  AddBoundedResidualBlock(function, x, &problem);
  EXPECT_EQ(problem.GetParameterLowerBound(x, 0), -100);
  EXPECT_EQ(problem.GetParameterUpperBound(x + 2, 2), 100);
  EXPECT_EQ(EliminateFirstBlock(*function, x)->GroupId(x), 0);
  EXPECT_EQ(EliminateFirstBlock(*function, x)->GroupId(x + 2), 1);
}

}  // namespace
}  // namespace ceres_gpu::cec2022
