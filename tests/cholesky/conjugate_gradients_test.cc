// The device runs the same phases; its refinement tests cover its scheduling.

#include "krylov/conjugate_gradients.h"

#include <cmath>
#include <cstdint>
#include <vector>

#include "gtest/gtest.h"
#include "spd_system.h"

namespace ceres_gpu::internal {
namespace {

// A and M are diagonal, so the answer and the model are known in closed form.
class ConjugateGradientsTest : public testing::Test {
 protected:
  static constexpr int kSize = 200;

  CgState Solve(const CgStoppingRule& rule) {
    const auto times = [](const std::vector<double>& diagonal) {
      return [&diagonal](const double* x, double* y, const CgState*) {
        for (int i = 0; i < kSize; ++i) y[i] = diagonal[i] * x[i];
      };
    };
    return ConjugateGradients(CreateHostCgBackend(), kSize)
        .Solve({times(a_), {times(inverse_m_)}, b_.data()}, rule, 1, x_.data());
  }

  // Q after exactly this many steps.
  double ModelAfter(int steps) {
    if (steps == 0) return 0.0;
    EXPECT_EQ(Solve({0, steps}).status, CgStatus::kOutOfIterations);
    double model = 0.0;
    for (int i = 0; i < kSize; ++i)
      model += x_[i] * (a_[i] * x_[i] / 2 - b_[i]);
    return model;
  }
  double GainOfStep(int step) {
    return 1 - ModelAfter(step - 1) / ModelAfter(step);
  }

  std::vector<double> a_ = test::GeometricSpectrum(kSize, 1e2);
  std::vector<double> inverse_m_ = std::vector<double>(kSize, 1.0);
  std::vector<double> b_ = test::RandomVector(kSize, 1);
  std::vector<double> x_ = std::vector<double>(kSize, NAN);
};

TEST_F(ConjugateGradientsTest, TakesOneStepForEachPreconditionedEigenvalue) {
  for (int i = 0; i < kSize; ++i) inverse_m_[i] = (1 + i % 4) / a_[i];
  const CgState state = Solve({0, 100, /*backward_error=*/1e-13});
  EXPECT_EQ(state.status, CgStatus::kConverged);
  EXPECT_EQ(state.num_iterations, 4);
  for (int i = 0; i < kSize; ++i) EXPECT_NEAR(x_[i] * a_[i], b_[i], 1e-12);
}

TEST_F(ConjugateGradientsTest, StopsAtTheFirstSmallGain) {
  CgStoppingRule rule = {0, 100};
  rule.gain = 1e-4;
  const CgState state = Solve(rule);
  EXPECT_NEAR(state.model_decrease / ModelAfter(state.num_iterations), -1,
              1e-10);
  for (int step = 1; step <= state.num_iterations; ++step)
    EXPECT_EQ(GainOfStep(step) < rule.gain, step == state.num_iterations);
}

TEST_F(ConjugateGradientsTest, FollowsTheEtaRuleWithinItsLimits) {
  CgStoppingRule rule = {0, 100};
  rule.eta = 0.1;
  const int steps = Solve(rule).num_iterations;
  for (int step = 1; step <= steps; ++step)
    EXPECT_EQ(step * GainOfStep(step) < rule.eta, step == steps);
  rule.min_iterations = steps + 10;
  EXPECT_EQ(Solve(rule).num_iterations, steps + 10);
}

TEST_F(ConjugateGradientsTest, SaysWhyItCannotGoOn) {
  const CgStoppingRule rule = {0, 1000, 1e-12};
  a_[3] = -1.0;
  EXPECT_EQ(Solve(rule).status, CgStatus::kIndefinite);
  a_[3] = NAN;
  EXPECT_EQ(Solve(rule).status, CgStatus::kBreakdown);
  a_[3] = 1.0;
  inverse_m_.assign(kSize, -1.0);
  EXPECT_EQ(Solve(rule).status, CgStatus::kBreakdown);
}

}  // namespace
}  // namespace ceres_gpu::internal
