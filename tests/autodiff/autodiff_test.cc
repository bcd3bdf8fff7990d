// Dual numbers against ceres::Jet, on the host and in a kernel.

#include "ceres_gpu/autodiff.h"

#include <cmath>
#include <memory>
#include <random>
#include <sstream>
#include <vector>

#include "autodiff/evaluation.h"
#include "autodiff/functors.h"
#include "ceres/autodiff_cost_function.h"
#include "ceres_gpu/autodiff_cost_function.h"
#include "gtest/gtest.h"
#include "support/test_support.h"

namespace ceres_gpu::test {
namespace {

using Evaluations = std::vector<Evaluation>;

template <class Functor, int... kSizes>
auto MakeOracle(std::integer_sequence<int, kSizes...>) {
  return std::make_unique<ceres::AutoDiffCostFunction<
      Functor, Functor::Evaluator::kNumResiduals, kSizes...>>(new Functor);
}

template <class Functor>
std::unique_ptr<ceres::CostFunction> MakeOracle() {
  return MakeOracle<Functor>(typename Functor::Evaluator::BlockSizes());
}

Evaluations RandomInputs() {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-1.5, 1.5);
  Evaluations inputs(100);
  for (Evaluation& input : inputs) {
    for (auto& block : input.parameters) {
      for (double& value : block) value = uniform(random);
    }
  }
  return inputs;
}

// Random inputs, whose first blocks start with each of `heads` in turn.
Evaluations InputsStartingWith(const std::vector<std::vector<double>>& heads) {
  Evaluations inputs = RandomInputs();
  inputs.resize(heads.size());
  for (size_t i = 0; i < heads.size(); ++i) {
    std::copy(heads[i].begin(), heads[i].end(), inputs[i].parameters[0]);
  }
  return inputs;
}

Evaluations AllPairsOf(const std::vector<double>& values) {
  std::vector<std::vector<double>> pairs;
  for (double x : values) {
    for (double y : values) pairs.push_back({x, y});
  }
  return InputsStartingWith(pairs);
}

void EvaluateOnHost(const ceres::CostFunction& cost, Evaluations* evaluations) {
  for (Evaluation& e : *evaluations) {
    const double* parameters[Evaluation::kMaxBlocks];
    double* jacobians[Evaluation::kMaxBlocks];
    for (int k = 0; k < Evaluation::kMaxBlocks; ++k) {
      parameters[k] = e.parameters[k];
      jacobians[k] = e.jacobians[k];
    }
    e.succeeded = cost.Evaluate(parameters, e.residuals, jacobians);
    e.succeeded_alone = cost.Evaluate(parameters, e.residuals_alone, nullptr);
  }
}

bool Agree(double actual, double expected) {
  if (std::isnan(expected)) return std::isnan(actual);
  return actual == expected ||
         std::abs(actual - expected) <= 1e-11 * (1 + std::abs(expected));
}

// Where a Jet multiplies a structural zero by an infinite slope it has NaN and
// a Dual may have 0. So a row that is unusable in Ceres has to be unusable here
// too, unless its only faults are such NaNs; any other row has to be equal.
void ExpectSame(const ceres::CostFunction& shape, const Evaluation& actual,
                const Evaluation& expected) {
  ASSERT_EQ(actual.succeeded, expected.succeeded);
  ASSERT_EQ(actual.succeeded_alone, expected.succeeded);
  if (!expected.succeeded) return;
  for (int row = 0; row < shape.num_residuals(); ++row) {
    SCOPED_TRACE(testing::Message() << "residual " << row);
    EXPECT_PRED2(Agree, actual.residuals[row], expected.residuals[row]);
    EXPECT_PRED2(Agree, actual.residuals_alone[row], expected.residuals[row]);
    if (!detail::IsUsable(expected.residuals[row])) continue;
    int block = 0;
    for (int size : shape.parameter_block_sizes()) {
      for (int k = row * size; k < (row + 1) * size; ++k) {
        const double ours = actual.jacobians[block][k];
        const double theirs = expected.jacobians[block][k];
        if (std::isfinite(theirs)) {
          EXPECT_PRED2(Agree, ours, theirs) << "block " << block << ", " << k;
        } else if (std::isinf(theirs)) {
          EXPECT_FALSE(std::isfinite(ours)) << "block " << block << ", " << k;
        }
      }
      ++block;
    }
  }
}

enum class Place { kHost, kDevice };

class DualTest : public testing::TestWithParam<Place> {
 protected:
  void SetUp() override {
    if (GetParam() == Place::kDevice) {
      SKIP_WITHOUT_GPU();
    }
  }

  template <class Functor>
  void ExpectEqualsJet(const Evaluations& inputs) {
    Evaluations actual = inputs;
    if (GetParam() == Place::kHost) {
      EvaluateOnHost(
          EvaluatorCostFunction<typename Functor::Evaluator>(new Functor),
          &actual);
    } else {
#ifdef CERES_GPU_WITH_CUDA
      EvaluateOnDevice<Functor>(&actual);
#endif
    }
    Compare(*MakeOracle<Functor>(), inputs, actual);
  }

  static void Compare(const ceres::CostFunction& oracle, Evaluations expected,
                      const Evaluations& actual) {
    EvaluateOnHost(oracle, &expected);
    for (size_t i = 0; i < actual.size(); ++i) {
      const double* x = actual[i].parameters[0];
      SCOPED_TRACE(testing::Message() << "at " << x[0] << ", " << x[1]);
      ExpectSame(oracle, actual[i], expected[i]);
    }
  }
};

#define TEST_AT_RANDOM_POINTS(Functor)                 \
  TEST_P(DualTest, Functor##EqualJetsAtRandomPoints) { \
    ExpectEqualsJet<Functor>(RandomInputs());          \
  }
CERES_GPU_FOR_EACH_FUNCTOR(TEST_AT_RANDOM_POINTS)

TEST_P(DualTest, KinksAndPolesAreThoseOfJets) {
  const Evaluations inputs = AllPairsOf({-2, -1, 0, 0.5, 1, 2, 3});
  ExpectEqualsJet<UnaryFunctions>(inputs);
  ExpectEqualsJet<BinaryFunctions>(inputs);
}

TEST_P(DualTest, SpecialValuesAreClassifiedAsByJets) {
  ExpectEqualsJet<Predicates>(
      AllPairsOf({0.0, -0.0, 1e-310, 0.5, HUGE_VAL, -HUGE_VAL, NAN}));
}

TEST_P(DualTest, RotationsByNoAngleASmallOneOrAHalfTurnEqualJets) {
  ExpectEqualsJet<AngleAxisRotations>(InputsStartingWith(
      {{0, 0, 0}, {1e-13, 0, 0}, {1e-4, 2e-4, 0}, {0, M_PI, 0}, {40, 50, 60}}));
  const Evaluations quaternions = InputsStartingWith({{1, 0, 0, 0},
                                                      {-1, 1e-3, 0, 0},
                                                      {0, 1, 0, 0},
                                                      {0, 0, 1, 0},
                                                      {0, 0, 0, 1}});
  ExpectEqualsJet<QuaternionRotations>(quaternions);
  ExpectEqualsJet<MatrixRotations>(quaternions);
}

INSTANTIATE_TEST_SUITE_P(, DualTest,
                         testing::Values(Place::kHost, Place::kDevice),
                         [](const auto& info) {
                           return info.param == Place::kHost ? "Host" : "Cuda";
                         });

#ifdef CERES_GPU_WITH_CUDA
TEST(Dual, CameraModelsNeedNoLocalMemoryOnTheDevice) {
  SKIP_WITHOUT_GPU();
  Evaluations evaluations = RandomInputs();
  EXPECT_EQ(EvaluateOnDevice<BalReprojection>(&evaluations), 0);
  EXPECT_EQ(EvaluateOnDevice<RigReprojection>(&evaluations), 0);
}
#endif

TEST(Dual, ANegativeBaseHasNoSlopeAlongItsExponent) {
  const Dual<2> power = pow(Dual<2>(-2.0, 0), Dual<2>(3.0, 1));
  EXPECT_EQ(power.a, -8.0);
  EXPECT_EQ(power.derivative(0), 12.0);
  EXPECT_TRUE(std::isnan(power.derivative(1)));
}

TEST(Dual, AnInfiniteSlopeSparesOtherVariablesWhateverTheCompilerKnows) {
  const volatile int variable = 1;
  const Dual<2> sum = Dual<2>(5.0, 0) + sqrt(Dual<2>(0.0, variable));
  EXPECT_EQ(sum.derivative(0), 1.0);
  EXPECT_EQ(sum.derivative(1), HUGE_VAL);
}

TEST(Dual, InterpolatesAndPrints) {
  std::ostringstream text;
  text << ceres::lerp(Dual<2>(2.0, 0), Dual<2>(6.0), Dual<2>(0.25, 1))
       << ceres::midpoint(Dual<1>(2.0, 0), Dual<1>(6.0)) << Dual<0>(7.0);
  EXPECT_EQ(text.str(), "[3 ; 0.75, 4][4 ; 0.5][7]");
}

TEST(AutoDiffCostFunction, SkipsTheJacobiansOfConstantBlocks) {
  const AutoDiffCostFunction<Arithmetic, 16, 1, 1> cost(
      std::make_unique<Arithmetic>());
  const double x = 2, y = 3;
  const double* parameters[] = {&x, &y};
  double residuals[16], by_y[16];
  double* jacobians[] = {nullptr, by_y};
  ASSERT_TRUE(cost.Evaluate(parameters, residuals, jacobians));
  EXPECT_EQ(residuals[4], x * y);
  EXPECT_EQ(by_y[4], x);
}

TEST(AnalyticCostFunction, GivesItsFunctorsDerivatives) {
  const AnalyticCostFunction<AnalyticProduct, 1, 1, 2> cost(
      std::make_unique<AnalyticProduct>());
  const double x = 2, y[] = {3, 5};
  const double* parameters[] = {&x, y};
  double residual, by_x, by_y[2];
  double* jacobians[] = {&by_x, by_y};
  ASSERT_TRUE(cost.Evaluate(parameters, &residual, jacobians));
  EXPECT_EQ(residual, 1);
  EXPECT_EQ(by_x, 3);
  EXPECT_EQ(by_y[0], 2);
  EXPECT_EQ(by_y[1], -1);
}

TEST(AutoDiffCostFunction, CanBorrowItsFunctor) {
  BalReprojection functor;
  const AutoDiffCostFunction<BalReprojection, 2, 9, 3> cost(
      &functor, ceres::DO_NOT_TAKE_OWNERSHIP);
  EXPECT_EQ(&cost.functor(), &functor);
  EXPECT_EQ(cost.functor_bytes(), &functor);
  EXPECT_EQ(cost.parameter_block_sizes(), (std::vector<int>{9, 3}));
  EXPECT_EQ(cost.functor_type().block_sizes, cost.parameter_block_sizes());
}

}  // namespace
}  // namespace ceres_gpu::test
