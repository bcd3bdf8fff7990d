// The sparse, iterative and automatic solvers on whole scenes, beside Ceres,
// and how a solve steps down when memory is short.

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "bundle_adjuster/bal_file.h"
#include "bundle_adjuster/colmap_file.h"
#include "bundle_adjuster/colmap_model.h"
#include "bundle_adjuster/reconstruction.h"
#include "bundle_adjuster/synthetic_scene.h"
#include "support/test_support.h"

#ifdef CERES_GPU_WITH_CUDA
#include "platform/device_context.h"
#endif

namespace ceres_gpu::examples {
namespace {

using testing::IsSubstring;

constexpr int kThreads = 2;

// Solves again and again from the same start.
class Scene {
 public:
  explicit Scene(std::unique_ptr<Reconstruction> reconstruction)
      : reconstruction_(std::move(reconstruction)) {
    reconstruction_->AddTo(&adjustment_);
    start = adjustment_.Save();
  }
  explicit Scene(BalScene scene)
      : Scene(MakeBalReconstruction(std::move(scene),
                                    {false, false, {}, kThreads})) {}

  Solver::Summary Solve(const Solver::Options& options) {
    return Run({Api::kArrays, false, options});
  }
  Solver::Summary SolveWithCeres(ceres::Solver::Options options) {
    options.dense_linear_algebra_library_type = ceres::EIGEN;
    return Run({Api::kHost, true, options});
  }
  std::vector<double> values() const { return adjustment_.Save(); }

  std::vector<double> start;

 private:
  Solver::Summary Run(const Adjustment::Run& run) {
    adjustment_.Restore(start);
    return adjustment_.Solve(run).summary;
  }

  std::unique_ptr<Reconstruction> reconstruction_;
  Adjustment adjustment_{false};
};

BalScene Chain(std::int64_t num_cameras, std::int64_t points_per_camera) {
  const std::int64_t num_points = num_cameras * points_per_camera;
  return GenerateScene({{num_cameras, num_points, 6 * num_points},
                        2,
                        12,
                        10.0 / static_cast<double>(num_cameras),
                        true,
                        true},
                       1, kThreads);
}

BalScene Ring(const std::string& size) {
  return GenerateScene(*ParseSyntheticShape(size), 1, kThreads);
}

Solver::Options MakeOptions(ceres::DenseLinearAlgebraLibraryType library,
                            ceres::LinearSolverType type, int num_iterations) {
  Solver::Options options;
  options.dense_linear_algebra_library_type = library;
  options.require_gpu = library == ceres::CUDA;
  options.linear_solver_type = type;
  options.preconditioner_type = ceres::SCHUR_JACOBI;
  options.max_num_iterations = num_iterations;
  options.num_threads = kThreads;
  options.logging_type = ceres::SILENT;
  return options;
}

class Scale
    : public testing::TestWithParam<ceres::DenseLinearAlgebraLibraryType> {
 protected:
  void SetUp() override {
    if (GetParam() == ceres::CUDA) {
      SKIP_WITHOUT_GPU();
    }
  }
  static Solver::Options Options(ceres::LinearSolverType type,
                                 int num_iterations) {
    return MakeOptions(GetParam(), type, num_iterations);
  }
};

INSTANTIATE_TEST_SUITE_P(, Scale, testing::Values(ceres::EIGEN, ceres::CUDA),
                         [](const auto& info) {
                           return info.param == ceres::CUDA ? "Cuda" : "Eigen";
                         });

TEST_P(Scale, EachSolverReachesTheCostOfCeresOnRealFiles) {
  for (const char* file : {"data/bal/problem-21-11315-pre.txt.bz2",
                           "data/bal/problem-49-7776-pre.txt.bz2"}) {
    SKIP_WITHOUT_DATA(file);
    Scene scene(ReadBalFile(test::DataPath(file), kThreads));
    Solver::Options exact = Options(ceres::SPARSE_SCHUR, 20);
    exact.eta = 0.01;
    const double cost = scene.SolveWithCeres(exact).final_cost;
    std::vector<Solver::Options> all(5, exact);
    all[1].automatic_linear_solver = true;
    for (int i = 2; i < 5; ++i)
      all[i].linear_solver_type = ceres::ITERATIVE_SCHUR;
    all[3].preconditioner_type = ceres::JACOBI;
    all[4].use_explicit_schur_complement = true;
    for (const Solver::Options& options : all) {
      const Solver::Summary summary = scene.Solve(options);
      EXPECT_NE(summary.backend, Backend::kCeres);
      EXPECT_NEAR(summary.final_cost, cost, 1e-4 * cost)
          << file << ", " << summary.reduced_solver;
    }
  }
}

TEST_P(Scale, ConjugateGradientsStopWhereThoseOfCeresDo) {
  Scene scene(Ring("30x1500x7000"));
  for (const auto preconditioner : {ceres::JACOBI, ceres::SCHUR_JACOBI}) {
    for (const auto& [eta, least, most] : {std::tuple(0.1, 0, 500),
                                           {1e-3, 0, 500},
                                           {0.1, 9, 500},
                                           {1e-9, 0, 3}}) {
      Solver::Options options = Options(ceres::ITERATIVE_SCHUR, 2);
      options.preconditioner_type = preconditioner;
      options.eta = eta;
      options.min_linear_solver_iterations = least;
      options.max_linear_solver_iterations = most;
      const Solver::Summary ours = scene.Solve(options);
      const Solver::Summary theirs = scene.SolveWithCeres(options);
      ASSERT_EQ(ours.iterations.size(), theirs.iterations.size());
      for (std::size_t i = 1; i < ours.iterations.size(); ++i) {
        EXPECT_EQ(ours.iterations[i].linear_solver_iterations,
                  theirs.iterations[i].linear_solver_iterations)
            << eta;
        EXPECT_NEAR(ours.iterations[i].cost, theirs.iterations[i].cost,
                    1e-6 * theirs.iterations[i].cost);
      }
    }
  }
}

TEST_P(Scale, OtherPreconditionersGoToCeres) {
  Solver::Options options = Options(ceres::ITERATIVE_SCHUR, 2);
  options.require_gpu = false;
  options.preconditioner_type = ceres::IDENTITY;
  const Solver::Summary summary = Scene(Ring("6x100x400")).Solve(options);
  EXPECT_EQ(summary.backend, Backend::kCeres);
  EXPECT_PRED_FORMAT2(IsSubstring, "IDENTITY", summary.fallback_reason);
}

TEST_P(Scale, AChainOf5000CamerasHasThePosesAndFocalLengthOfCeres) {
  Scene scene(MakeColmapReconstruction(ToColmapModel(Chain(5000, 4), true)));
  Solver::Options options = Options(ceres::SPARSE_SCHUR, 4);
  options.use_mixed_precision_solves = true;
  const Solver::Summary ours = scene.Solve(options);
  EXPECT_PRED_FORMAT2(IsSubstring, "sparse", ours.reduced_solver);
  EXPECT_PRED_FORMAT2(IsSubstring, "mixed precision", ours.fallback_reason);
  const std::vector<double> values = scene.values();
  options.use_mixed_precision_solves = false;
  const double cost = scene.SolveWithCeres(options).final_cost;
  EXPECT_NEAR(ours.final_cost, cost, 1e-8 * cost);
  const std::vector<double> expected = scene.values();
  for (std::size_t i = 0; i < values.size(); ++i)
    ASSERT_NEAR(values[i], expected[i], 1e-6 * (1 + std::abs(expected[i])))
        << i;
}

TEST_P(Scale, TheAutomaticChoiceEndsAChainWithExactSteps) {
  Scene scene(Chain(3000, 6));
  Solver::Options options = Options(ceres::SPARSE_SCHUR, 12);
  const double cost = scene.Solve(options).final_cost;
  options.automatic_linear_solver = true;
  const Solver::Summary summary = scene.Solve(options);
  EXPECT_EQ(summary.linear_solver_type_used, ceres::SPARSE_SCHUR);
  EXPECT_NEAR(summary.final_cost, cost, 1e-4 * cost);
}

TEST_P(Scale, TheAutomaticChoiceFactorsFromTheStartWithASharedCamera) {
  for (const bool is_shared : {true, false}) {
    Scene scene(
        MakeColmapReconstruction(ToColmapModel(Chain(3000, 6), is_shared)));
    Solver::Options options = Options(ceres::SPARSE_SCHUR, 1);
    options.automatic_linear_solver = true;
    EXPECT_EQ(scene.Solve(options).linear_solver_type_used,
              is_shared ? ceres::SPARSE_SCHUR : ceres::ITERATIVE_SCHUR);
  }
}

TEST_P(Scale, TheAutomaticChoiceTakesOnlyGoodStepsOnALongChain) {
  Scene scene(GenerateScene(*ParseSyntheticShape("L1723"), 38401, kThreads));
  Solver::Options options = Options(ceres::SPARSE_SCHUR, 3);
  options.automatic_linear_solver = true;
  const Solver::Summary summary = scene.Solve(options);
  EXPECT_EQ(summary.linear_solver_type_used, ceres::ITERATIVE_SCHUR);
  EXPECT_EQ(summary.preconditioner_type_used, ceres::SCHUR_JACOBI);
  EXPECT_EQ(summary.num_unsuccessful_steps, 0);
}

// Long tracks make S dear to form, and the shared camera rules out block
// Jacobi.
Scene LongTracks() {
  return Scene(MakeColmapReconstruction(ToColmapModel(
      GenerateScene({{300, 1000, 200000}, 20, 300, 1, false, true}, 1,
                    kThreads),
      true)));
}

TEST_P(Scale, TheAutomaticChoiceReusesADearFactor) {
  Scene scene = LongTracks();
  Solver::Options options = Options(ceres::DENSE_SCHUR, 4);
  options.function_tolerance = 0;
  const Solver::Summary exact = scene.Solve(options);
  EXPECT_EQ(exact.reduced_solver, "dense Cholesky");
  options.automatic_linear_solver = true;
  const Solver::Summary summary = scene.Solve(options);
  EXPECT_EQ(summary.reduced_solver, "implicit CG, earlier factor");
  EXPECT_EQ(summary.linear_solver_type_used, ceres::DENSE_SCHUR);
  EXPECT_NEAR(summary.final_cost, exact.final_cost, 1e-7 * exact.final_cost);
  ASSERT_GT(summary.iterations.size(), 4U);
  for (int i = 1; i <= 3; ++i)
    EXPECT_EQ(summary.iterations[i].cost, exact.iterations[i].cost);
  EXPECT_GT(summary.iterations[4].linear_solver_iterations, 1);

  options.max_linear_solver_iterations = 3;
  EXPECT_EQ(scene.Solve(options).iterations[4].linear_solver_iterations, 1);
}

TEST_P(Scale, AStepIsFactoredAfterAllIfAnEarlierFactorIsTooPoor) {
  Scene scene = LongTracks();
  Solver::Options options = Options(ceres::DENSE_SCHUR, 5);
  options.function_tolerance = options.parameter_tolerance = 0;
  options.eta = 1e-300;
  options.max_linear_solver_iterations = 5;
  scene.Solve(options);
  const std::vector<double> exact = scene.values();
  options.automatic_linear_solver = true;
  EXPECT_EQ(scene.Solve(options).reduced_solver, "dense Cholesky");
  EXPECT_EQ(scene.values(), exact);
}

TEST_P(Scale, TheAutomaticChoiceReachesTheExactCostOfARealVideo) {
  const char* folder = "data/colmap/video177_simple_radial_bin";
  SKIP_WITHOUT_DATA(folder);
  Scene scene(
      MakeColmapReconstruction(ReadColmapModel(test::DataPath(folder))));
  Solver::Options options = Options(ceres::DENSE_SCHUR, 20);
  options.function_tolerance = 0;
  const double cost = scene.Solve(options).final_cost;
  options.automatic_linear_solver = true;
  const Solver::Summary summary = scene.Solve(options);
  EXPECT_NEAR(summary.final_cost, cost, 1e-6 * cost);
  if (GetParam() == ceres::CUDA) return;
  // Block Jacobi takes over 100 iterations for these steps. A 1 is a
  // factorisation.
  std::vector<int> counts;
  for (std::size_t i = 4; i < summary.iterations.size(); ++i)
    counts.push_back(summary.iterations[i].linear_solver_iterations);
  EXPECT_LT(*std::max_element(counts.begin(), counts.end()), 15);
  const auto num_factorizations = std::count(counts.begin(), counts.end(), 1);
  EXPECT_GE(num_factorizations, 2);
  EXPECT_LE(num_factorizations, 4);
}

TEST_P(Scale, ADenseSystemThatFitsNowhereIsFactoredAsASparseOne) {
  Scene scene(Chain(60000, 2));
  Solver::Options options = Options(ceres::DENSE_SCHUR, 1);
  // So few points leave the cameras loose.
  options.initial_trust_region_radius = 10;
  const Solver::Summary summary = scene.Solve(options);
  EXPECT_EQ(summary.linear_solver_type_used, ceres::SPARSE_SCHUR);
  EXPECT_PRED_FORMAT2(
      IsSubstring,
      "dense system of size " + std::to_string(summary.reduced_system_size),
      summary.fallback_reason);
  EXPECT_LT(summary.final_cost, 0.1 * summary.initial_cost);
}

class HugeCost final : public ceres::CostFunction {
 public:
  HugeCost() {
    set_num_residuals(20000);
    mutable_parameter_block_sizes()->push_back(2000);
  }
  bool Evaluate(const double* const*, double*, double**) const override {
    return false;
  }
};

TEST_P(Scale, AJacobianThatFitsNowhereIsAFailureThatGivesItsSize) {
  std::vector<double> values(2000, 1.0);
  ceres::Problem problem;
  auto* cost = new HugeCost;
  for (int i = 0; i < 50000; ++i)
    problem.AddResidualBlock(cost, nullptr, values.data());
  Solver::Options options = Options(ceres::DENSE_SCHUR, 1);
  options.require_gpu = false;
  Solver::Summary summary;
  ceres_gpu::Solve(options, &problem, &summary);
  EXPECT_EQ(summary.termination_type, ceres::FAILURE);
  EXPECT_PRED_FORMAT2(IsSubstring, "needs at least 1600", summary.message);
  EXPECT_EQ(values, std::vector<double>(2000, 1.0));
}

#ifdef CERES_GPU_WITH_CUDA

using internal::DeviceContext;

TEST(CudaMemory, ALimitLeadsToLeanerSolversAndThenToTheCpu) {
  SKIP_WITHOUT_GPU();
  Scene scene(Chain(400, 10));
  Solver::Options options = MakeOptions(ceres::CUDA, ceres::DENSE_SCHUR, 10);
  options.require_gpu = false;
  const Solver::Summary unlimited = scene.Solve(options);
  std::vector<ceres::LinearSolverType> used = {
      unlimited.linear_solver_type_used};
  Solver::Summary summary = unlimited;
  while (summary.backend == Backend::kGpu) {
    options.max_device_memory_bytes = summary.peak_device_memory_bytes * 9 / 10;
    summary = scene.Solve(options);
    EXPECT_LE(summary.peak_device_memory_bytes,
              options.max_device_memory_bytes);
    EXPECT_NEAR(summary.final_cost, unlimited.final_cost,
                1e-3 * unlimited.final_cost);
    EXPECT_NE(summary.fallback_reason, "");
    if (summary.linear_solver_type_used != used.back())
      used.push_back(summary.linear_solver_type_used);
  }
  EXPECT_EQ(used, (std::vector{ceres::DENSE_SCHUR, ceres::SPARSE_SCHUR,
                               ceres::ITERATIVE_SCHUR, ceres::DENSE_SCHUR}));
}

void ExpectAnyAllocationMayFail(Scene& scene, const Solver::Options& options) {
  const Solver::Summary whole = scene.Solve(options);
  ASSERT_EQ(whole.backend, Backend::kGpu);
  const double cost = whole.final_cost;
  for (std::int64_t allocation = 0; !testing::Test::HasFailure();
       ++allocation) {
    SCOPED_TRACE(allocation);
    DeviceContext::FailAllocationAfter(allocation);
    const Solver::Summary summary = scene.Solve(options);
    if (DeviceContext::FailAllocationAfter(-1) >= 0) break;
    if (!summary.IsSolutionUsable()) {
      EXPECT_TRUE(options.require_gpu) << summary.message;
      EXPECT_PRED_FORMAT2(IsSubstring, "memory", summary.message);
      EXPECT_EQ(scene.values(), scene.start);
    } else if (options.automatic_linear_solver ||
               summary.linear_solver_type_used == ceres::ITERATIVE_SCHUR) {
      // Conjugate gradients, which may stand in, take other steps.
      EXPECT_LT(summary.final_cost, 2 * cost);
    } else {
      EXPECT_NEAR(summary.final_cost, cost, 1e-3 * cost);
    }
    EXPECT_EQ(DeviceContext::Acquire(kDefaultDevice)->used_bytes(), 0);
  }
}

TEST(CudaMemory, AnyAllocationMayFail) {
  SKIP_WITHOUT_GPU();
  Scene scene(Chain(150, 6));
  for (const auto type :
       {ceres::DENSE_SCHUR, ceres::SPARSE_SCHUR, ceres::ITERATIVE_SCHUR}) {
    Solver::Options options = MakeOptions(ceres::CUDA, type, 2);
    options.use_mixed_precision_solves = type == ceres::DENSE_SCHUR;
    ExpectAnyAllocationMayFail(scene, options);
  }
}

TEST(CudaMemory, AFailedAllocationLeadsToTheCpuIfItMay) {
  SKIP_WITHOUT_GPU();
  Scene scene(Chain(150, 10));
  Solver::Options options = MakeOptions(ceres::CUDA, ceres::ITERATIVE_SCHUR, 2);
  options.use_explicit_schur_complement = true;
  options.require_gpu = false;
  ExpectAnyAllocationMayFail(scene, options);
}

TEST(CudaMemory, AnAllocationMayFailAsTheAutomaticChoiceChanges) {
  SKIP_WITHOUT_GPU();
  Scene scene(Chain(1500, 6));
  Solver::Options options = MakeOptions(ceres::CUDA, ceres::SPARSE_SCHUR, 1);
  options.automatic_linear_solver = true;
  ASSERT_EQ(scene.Solve(options).linear_solver_type_used,
            ceres::ITERATIVE_SCHUR);
  // Such a first step shows that a factorisation pays.
  options.min_linear_solver_iterations = options.max_linear_solver_iterations =
      100;
  options.max_num_iterations = 2;
  ASSERT_EQ(scene.Solve(options).linear_solver_type_used, ceres::SPARSE_SCHUR);
  ExpectAnyAllocationMayFail(scene, options);
}

TEST(CudaMemory, AnAllocationMayFailWhereAFactorIsReused) {
  SKIP_WITHOUT_GPU();
  Scene scene = LongTracks();
  Solver::Options options = MakeOptions(ceres::CUDA, ceres::SPARSE_SCHUR, 4);
  options.automatic_linear_solver = true;
  ASSERT_EQ(scene.Solve(options).reduced_solver, "implicit CG, earlier factor");
  ExpectAnyAllocationMayFail(scene, options);
}

TEST(CudaMemory, TracksOf2000ViewsTakeLittle) {
  SKIP_WITHOUT_GPU();
  Scene scene(GenerateScene({{2000, 20000, 160000}, 80, 2000, 0.1, false}, 1,
                            kThreads));
  const Solver::Summary exact =
      scene.Solve(MakeOptions(ceres::CUDA, ceres::DENSE_SCHUR, 6));
  const double matrix_bytes =
      8 * std::pow(static_cast<double>(exact.reduced_system_size), 2);
  EXPECT_LT(exact.peak_device_memory_bytes, 2.5 * matrix_bytes);
  const Solver::Summary iterative =
      scene.Solve(MakeOptions(ceres::CUDA, ceres::ITERATIVE_SCHUR, 6));
  EXPECT_LT(iterative.peak_device_memory_bytes, 600 * 160000);
  EXPECT_NEAR(iterative.final_cost, exact.final_cost, 0.01 * exact.final_cost);
}

// At these sizes the GPU forms S in bands, and then also reorders the cameras.
TEST(CudaBands, GiveTheStepOfTheCpu) {
  SKIP_WITHOUT_GPU();
  for (const char* size : {"70x30000x120000", "150x100000x420000"}) {
    Scene scene(Ring(size));
    const double cost =
        scene.Solve(MakeOptions(ceres::EIGEN, ceres::DENSE_SCHUR, 1))
            .final_cost;
    EXPECT_NEAR(
        scene.Solve(MakeOptions(ceres::CUDA, ceres::DENSE_SCHUR, 1)).final_cost,
        cost, 1e-9 * cost)
        << size;
  }
}

// Scenes with the same noise end at the same cost for each spare residual.
TEST(CudaLarge, AJacobianOfOver2To31Values) {
  SKIP_WITHOUT_GPU();
  if (const auto context = DeviceContext::Acquire(kDefaultDevice);
      context->properties().totalGlobalMem < 64e9)
    GTEST_SKIP() << "Needs 64 GB of device memory";
  const auto cost_per_spare_residual = [](const std::string& size,
                                          ceres::LinearSolverType type) {
    const Solver::Summary summary =
        Scene(GenerateScene(*ParseSyntheticShape(size), 1, 16))
            .Solve(MakeOptions(ceres::CUDA, type, 6));
    EXPECT_EQ(summary.fallback_reason, "");
    return summary.final_cost /
           (summary.num_residuals - summary.num_parameters);
  };
  const double expected =
      cost_per_spare_residual("100x200000x910000", ceres::DENSE_SCHUR);
  for (const auto type : {ceres::DENSE_SCHUR, ceres::ITERATIVE_SCHUR})
    EXPECT_NEAR(cost_per_spare_residual("1000x20000000x91000000", type),
                expected, 0.03 * expected);
}

#endif

}  // namespace
}  // namespace ceres_gpu::examples
