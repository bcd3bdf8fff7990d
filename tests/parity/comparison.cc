#include "parity/comparison.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <string>
#include <utility>

#include "glog/logging.h"
#include "support/test_support.h"

namespace ceres_gpu::test {
namespace {

// Steps, gradients and parameters feel an error that costs hardly do.
constexpr double kStepLooseness = 100;

bool IsWithin(double actual, double expected, double bound) {
  return actual == expected || std::abs(actual - expected) <= bound ||
         (std::isnan(actual) && std::isnan(expected));
}

#define EXPECT_SAME(field) EXPECT_EQ(actual.field, expected.field)
#define EXPECT_WITHIN(field, bound) \
  EXPECT_PRED3(IsWithin, actual.field, expected.field, bound)

void ExpectSameIteration(const ceres::IterationSummary& actual,
                         const ceres::IterationSummary& expected,
                         double first_gradient_norm, double tolerance) {
  SCOPED_TRACE("iteration " + std::to_string(expected.iteration));
  EXPECT_SAME(iteration);
  EXPECT_SAME(step_is_valid);
  EXPECT_SAME(step_is_successful);
  EXPECT_SAME(step_is_nonmonotonic);
  EXPECT_SAME(eta);

  const double loose = kStepLooseness * tolerance;
  const double cost_error =
      tolerance * (std::abs(expected.cost) + std::abs(expected.cost_change));
  EXPECT_WITHIN(cost, cost_error);
  EXPECT_WITHIN(cost_change, 2 * cost_error);
  const double gradient_error =
      loose * expected.gradient_norm + tolerance * first_gradient_norm;
  EXPECT_WITHIN(gradient_norm, gradient_error);
  EXPECT_WITHIN(gradient_max_norm, gradient_error);
  // After a Plus that failed, Ceres measures a half-written candidate.
  if (expected.cost != DBL_MAX) {
    EXPECT_WITHIN(step_norm, loose * expected.step_norm + tolerance);
  }
  EXPECT_WITHIN(relative_decrease,
                10 * loose * (1 + std::abs(expected.relative_decrease)));
  EXPECT_WITHIN(trust_region_radius, 10 * loose * expected.trust_region_radius);
}

void ExpectSameCounts(const ceres::Solver::Summary& actual,
                      const ceres::Solver::Summary& expected) {
  EXPECT_SAME(num_parameter_blocks);
  EXPECT_SAME(num_parameters);
  EXPECT_SAME(num_effective_parameters);
  EXPECT_SAME(num_residual_blocks);
  EXPECT_SAME(num_residuals);
  EXPECT_SAME(num_parameter_blocks_reduced);
  EXPECT_SAME(num_parameters_reduced);
  EXPECT_SAME(num_effective_parameters_reduced);
  EXPECT_SAME(num_residual_blocks_reduced);
  EXPECT_SAME(num_residuals_reduced);
  EXPECT_SAME(is_constrained);
  EXPECT_SAME(num_successful_steps);
  EXPECT_SAME(num_unsuccessful_steps);
  EXPECT_SAME(num_line_search_steps);
  EXPECT_SAME(num_linear_solves);
  EXPECT_SAME(num_residual_evaluations);
  EXPECT_SAME(num_jacobian_evaluations);
  EXPECT_SAME(num_threads_given);
  EXPECT_SAME(minimizer_type);
  EXPECT_SAME(linear_solver_type_given);
}

// Tells the tolerances and limits apart: "Function", "Gradient", "Maximum".
std::string FirstWord(const std::string& message) {
  return message.substr(0, message.find(' '));
}

}  // namespace

void BackendChoice::Apply(Solver::Options* options) const {
  options->dense_linear_algebra_library_type = library;
  options->use_mixed_precision_solves = mixed_precision;
  options->require_gpu = on_gpu();
}

std::ostream& operator<<(std::ostream& stream, const BackendChoice& choice) {
  return stream << choice.name;
}

const std::vector<BackendChoice>& AllBackends() {
  static const std::vector<BackendChoice> backends = {
      {"Eigen", ceres::EIGEN, false},   {"EigenMixed", ceres::EIGEN, true},
      {"Lapack", ceres::LAPACK, false}, {"LapackMixed", ceres::LAPACK, true},
      {"Cuda", ceres::CUDA, false},     {"CudaMixed", ceres::CUDA, true}};
  return backends;
}

std::unique_ptr<Scene> Build(const SceneBuilder& builder) {
  auto scene = std::make_unique<Scene>();
  builder(*scene);
  return scene;
}

void SolveWithStockCeres(Scene& scene) {
  // Ceres logs a page for each evaluation that a test spoils.
  const int level = std::exchange(FLAGS_minloglevel, google::GLOG_FATAL);
  ceres::Solve(scene.options, &scene.problem, &scene.summary);
  FLAGS_minloglevel = level;
}

void SolveWithOurs(Scene& scene) {
  Solve(scene.options, &scene.problem, &scene.summary);
}

void ExpectNear(const std::vector<double>& actual,
                const std::vector<double>& expected, double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  double scale = 0;
  for (double value : expected) {
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  for (size_t i = 0; i < actual.size(); ++i) {
    ASSERT_PRED3(IsWithin, actual[i], expected[i], tolerance * scale)
        << "value " << i;
  }
}

void ExpectSameSummary(const ceres::Solver::Summary& actual,
                       const ceres::Solver::Summary& expected,
                       double tolerance) {
  SCOPED_TRACE("ours: " + actual.message + "\nCeres: " + expected.message);
  ASSERT_EQ(actual.termination_type, expected.termination_type);
  EXPECT_FALSE(actual.message.empty());
  if (expected.termination_type == ceres::FAILURE) {
    // A refusal may come at another stage than Ceres's, with other sizes set.
    if (expected.iterations.empty()) {
      EXPECT_TRUE(actual.iterations.empty());
      return;
    }
  } else {
    EXPECT_EQ(FirstWord(actual.message), FirstWord(expected.message));
  }

  const size_t shared =
      std::min(actual.iterations.size(), expected.iterations.size());
  for (size_t i = 0; i < shared; ++i) {
    ExpectSameIteration(actual.iterations[i], expected.iterations[i],
                        expected.iterations[0].gradient_norm, tolerance);
    if (testing::Test::HasFailure()) return;
  }
  EXPECT_SAME(iterations.size());
  EXPECT_WITHIN(fixed_cost, 1e-12 * std::abs(expected.fixed_cost));
  EXPECT_WITHIN(initial_cost, 1e-11 * std::abs(expected.initial_cost));
  EXPECT_WITHIN(final_cost, tolerance * std::abs(expected.final_cost));
  ExpectSameCounts(actual, expected);
}

void ExpectSameResult(const Scene& actual, const Scene& expected,
                      double tolerance) {
  ExpectSameSummary(actual.summary, expected.summary, tolerance);
  ExpectNear(actual.Values(), expected.Values(), kStepLooseness * tolerance);
  SCOPED_TRACE("what the callbacks saw");
  ExpectNear(actual.trace, expected.trace, kStepLooseness * tolerance);
}

void BackendTest::SetUp() {
  if (GetParam().on_gpu()) {
    SKIP_WITHOUT_GPU();
  }
}

std::unique_ptr<Scene> BackendTest::Solved(const SceneBuilder& builder) const {
  auto scene = Build(builder);
  GetParam().Apply(&scene->options);
  SolveWithOurs(*scene);
  return scene;
}

ScenePair BackendTest::SolveBoth(const SceneBuilder& builder) const {
  ScenePair pair{Solved(builder), Build(builder)};
  SolveWithStockCeres(*pair.ceres);
  return pair;
}

std::unique_ptr<Scene> BackendTest::ExpectParity(
    const SceneBuilder& builder) const {
  ScenePair pair = SolveBoth(builder);
  ExpectSameResult(*pair.ours, *pair.ceres, GetParam().tolerance());
  const Solver::Summary& summary = pair.ours->summary;
  if (!summary.iterations.empty()) {
    EXPECT_EQ(summary.backend, GetParam().backend()) << summary.fallback_reason;
  }
  return std::move(pair.ours);
}

}  // namespace ceres_gpu::test
