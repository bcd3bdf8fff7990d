// Runs ceres::Solve beside ceres_gpu::Solve, on each back end, and compares
// everything that a caller can see.

#ifndef CERES_GPU_TESTS_PARITY_COMPARISON_H_
#define CERES_GPU_TESTS_PARITY_COMPARISON_H_

#include <memory>
#include <ostream>
#include <vector>

#include "gtest/gtest.h"
#include "parity/scene.h"

namespace ceres_gpu::test {

struct BackendChoice {
  const char* name;
  ceres::DenseLinearAlgebraLibraryType library;
  bool mixed_precision;

  bool on_gpu() const { return library == ceres::CUDA; }
  Backend backend() const { return on_gpu() ? Backend::kGpu : Backend::kCpu; }
  // The relative error allowed in a cost.
  double tolerance() const { return mixed_precision ? 1e-6 : 1e-8; }
  // The GPU is required, so that no test passes by falling back.
  void Apply(Solver::Options* options) const;
};

std::ostream& operator<<(std::ostream& stream, const BackendChoice& choice);

// Eigen, LAPACK and CUDA, each plain and mixed.
const std::vector<BackendChoice>& AllBackends();

std::unique_ptr<Scene> Build(const SceneBuilder& builder);
void SolveWithStockCeres(Scene& scene);
void SolveWithOurs(Scene& scene);

// Within `tolerance` of the largest expected value. NaN equals NaN.
void ExpectNear(const std::vector<double>& actual,
                const std::vector<double>& expected, double tolerance);

// The same termination, sizes, counts and iterations.
void ExpectSameSummary(const ceres::Solver::Summary& actual,
                       const ceres::Solver::Summary& expected,
                       double tolerance);

// The same summary, parameters and trace.
void ExpectSameResult(const Scene& actual, const Scene& expected,
                      double tolerance);

struct ScenePair {
  std::unique_ptr<Scene> ours;
  std::unique_ptr<Scene> ceres;
};

class BackendTest : public testing::TestWithParam<BackendChoice> {
 protected:
  void SetUp() override;

  // Solves with ours alone, on this back end.
  std::unique_ptr<Scene> Solved(const SceneBuilder& builder) const;
  ScenePair SolveBoth(const SceneBuilder& builder) const;

  // Solves with both, expects the same result and that any iterations ran on
  // this back end, and returns our scene.
  std::unique_ptr<Scene> ExpectParity(const SceneBuilder& builder) const;
};

}  // namespace ceres_gpu::test

// Declares a suite whose tests run on every back end.
#define BACKEND_TEST_SUITE(Suite)                                     \
  using Suite = BackendTest;                                          \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(AllBackends()), \
                           testing::PrintToStringParamName())

#endif  // CERES_GPU_TESTS_PARITY_COMPARISON_H_
