// One step of the solver, on each side, against dense algebra.

#include <optional>

#include "linear_problem.h"
#include "minimizer/model.h"
#include "program/problem_reader.h"
#include "support/test_support.h"

#ifdef CERES_GPU_WITH_CUDA
#include "platform/device_context.h"
#endif

namespace ceres_gpu::internal {
namespace {

using test::LinearProblem;

constexpr double kRadius = 100;

struct Outcome {
  LinearProblem::Step step;
  ModelStatistics statistics;
};

// A side, and a way to solve the reduced system there.
struct Method {
  enum Kind { kDense, kTiles, kCholmod, kImplicitJacobi, kImplicit, kExplicit };

  bool is_iterative() const { return kind >= kImplicitJacobi; }

  ReducedMethod reported() const {
    return kind == kDense      ? ReducedMethod::kDenseCholesky
           : !is_iterative()   ? ReducedMethod::kSparseCholesky
           : kind == kExplicit ? ReducedMethod::kExplicitCg
                               : ReducedMethod::kImplicitCg;
  }

  void Apply(LinearSolverOptions* options) const {
    using SparseFactor = LinearSolverOptions::SparseFactor;
    options->cholesky.dense_linear_algebra_library_type = library;
    if (kind == kTiles) options->forced_sparse_factor = SparseFactor::kTiles;
    if (kind == kCholmod)
      options->forced_sparse_factor = SparseFactor::kCholmod;
    if (!is_iterative()) return;
    options->type = ceres::ITERATIVE_SCHUR;
    options->preconditioner =
        kind == kImplicitJacobi ? ceres::JACOBI : ceres::SCHUR_JACOBI;
    options->use_explicit_schur_complement = kind == kExplicit;
    options->eta = 1e-24;
  }

  ceres::DenseLinearAlgebraLibraryType library;
  Kind kind;
};

std::ostream& operator<<(std::ostream& stream, const Method& method) {
  constexpr const char* kNames[] = {"Dense",          "Tiles",    "Cholmod",
                                    "ImplicitJacobi", "Implicit", "Explicit"};
  return stream << (method.library == ceres::CUDA ? "Cuda" : "Eigen")
                << kNames[method.kind];
}

std::vector<Method> AllMethods() {
  std::vector<Method> methods;
  for (const auto library : {ceres::EIGEN, ceres::CUDA}) {
    for (int kind = Method::kDense; kind <= Method::kExplicit; ++kind)
      methods.push_back({library, static_cast<Method::Kind>(kind)});
  }
  return methods;
}

class StepTest : public testing::TestWithParam<Method> {
 protected:
  void SetUp() override {
    if (GetParam().library == ceres::CUDA) {
      SKIP_WITHOUT_GPU();
    }
  }

  static Outcome Step(LinearProblem* problem, ceres::LinearSolverType type,
                      int num_threads) {
    const Program program = ReadProblem(problem->problem, nullptr, num_threads);
    ModelOptions options;
    options.num_threads = options.linear_solver.cholesky.num_threads =
        num_threads;
    options.max_lm_diagonal = 1e32;
    options.linear_solver.type = type;
    GetParam().Apply(&options.linear_solver);
#ifdef CERES_GPU_WITH_CUDA
    if (GetParam().library == ceres::CUDA) {
      const DeviceContext::Lease context =
          DeviceContext::Acquire(kDefaultDevice);
      const ScopedDevice current(context->device());
      Outcome outcome =
          Step(*cuda::CreateModel(program, options, context.get()), problem);
      EXPECT_EQ(context->used_bytes(), 0);
      return outcome;
    }
#endif
    return Step(*host::CreateModel(program, options, nullptr), problem);
  }

  static Outcome Step(Model& model, LinearProblem* problem) {
    EXPECT_TRUE(model.Linearize(true));
    // A step before the one that counts must leave nothing behind.
    model.ComputeStep(1);
    const Model::Step step = model.ComputeStep(kRadius);
    EXPECT_TRUE(step.is_valid);
    EXPECT_TRUE(model.EvaluateCandidate(1).cost);
    model.AcceptCandidate();
    model.KeepCurrentAsBest();
    model.StoreBest();
    return {{problem->TakeValues(), step.model_cost_change},
            model.statistics()};
  }

  static ModelStatistics ExpectDenseStep(
      LinearProblem* problem,
      ceres::LinearSolverType type = ceres::DENSE_SCHUR) {
    const LinearProblem::Step expected = problem->DenseStep(kRadius);
    const Outcome outcome = Step(problem, type, 1);
    if (outcome.statistics.linear_solver.reduced_system_size > 0) {
      EXPECT_EQ(outcome.statistics.linear_solver.method, GetParam().reported());
    }
    EXPECT_LT((outcome.step.x - expected.x).norm(),
              (GetParam().is_iterative() ? 1e-9 : 1e-11) * expected.x.norm());
    EXPECT_NEAR(outcome.step.model_cost_change, expected.model_cost_change,
                1e-11 * expected.model_cost_change);
    const Outcome threaded = Step(problem, type, 5);
    EXPECT_TRUE(threaded.step.x == outcome.step.x)
        << "The bits depend on the number of threads.";
    EXPECT_EQ(threaded.step.model_cost_change, outcome.step.model_cost_change);
    return outcome.statistics;
  }
};

TEST_P(StepTest, RandomBlockStructures) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    LinearProblem problem(seed);
    const int num_cameras = problem.Uniform(1, 7);
    for (int i = 0; i < num_cameras; ++i)
      problem.AddBlock(problem.Uniform(1, seed % 4 == 0 ? 40 : 10),
                       i > 0 && problem.Uniform(0, 5) == 0);
    // Each size that has its own code, some that do not, and then mixtures.
    const int point_size = static_cast<int>(seed % 10);
    for (int i = 0; i < 25; ++i) {
      const int point =
          problem.AddBlock(point_size > 0 ? point_size : problem.Uniform(1, 5),
                           problem.Uniform(0, 9) == 0);
      for (int view = problem.Uniform(1, 6); view > 0; --view) {
        std::vector<int> blocks{point};
        for (int camera = 0; camera < num_cameras; ++camera) {
          if (problem.Uniform(0, 2) == 0) blocks.push_back(camera);
        }
        problem.AddResidual(problem.Uniform(1, 9), blocks);
      }
    }
    problem.AddResidual(3, {0});
    ExpectDenseStep(&problem, seed % 7 == 6 ? ceres::DENSE_NORMAL_CHOLESKY
                                            : ceres::DENSE_SCHUR);
  }
}

TEST_P(StepTest, BlocksOfOneImageMergeDespitePriors) {
  LinearProblem problem(1);
  const int shared = problem.AddBlock(2);
  for (int i = 0; i < 3 * 6; ++i) problem.AddBlock(3);
  for (int i = 0; i < 40; ++i) {
    const int point = problem.AddBlock(3);
    for (int view = 0; view < 4; ++view) {
      const int image = 1 + 3 * problem.Uniform(0, 5);
      problem.AddResidual(2, {point, shared, image, image + 1, image + 2});
    }
  }
  problem.AddResidual(3, {2});
  problem.AddResidual(4, {1, 6});
  const ModelStatistics statistics = ExpectDenseStep(&problem);
  EXPECT_EQ(statistics.num_eliminated_blocks, 40);
  EXPECT_EQ(statistics.linear_solver.reduced_system_size, 2 + 6 * 9);
}

TEST_P(StepTest, CamerasOfOneSize) {
  for (int size = 1; size <= 18; ++size) {
    SCOPED_TRACE(size);
    LinearProblem problem(size);
    for (int i = 0; i < 4; ++i) problem.AddBlock(size);
    for (int i = 0; i < 30; ++i) {
      const int point = problem.AddBlock(3);
      for (int view = 0; view < 3; ++view)
        problem.AddResidual(2, {problem.Uniform(0, 3), point});
    }
    EXPECT_EQ(ExpectDenseStep(&problem).num_eliminated_blocks, 30);
  }
}

TEST_P(StepTest, LongSums) {
  LinearProblem problem(2);
  for (int i = 0; i < 3; ++i) problem.AddBlock(i == 0 ? 18 : 9);
  for (int i = 0; i < 150; ++i) {
    const int point = problem.AddBlock(3);
    for (int view = 0; view < 130; ++view)
      problem.AddResidual(2, {problem.Uniform(0, 2), point});
  }
  EXPECT_EQ(ExpectDenseStep(&problem).num_eliminated_blocks, 150);
}

TEST_P(StepTest, ManyReducedBlocks) {
  LinearProblem problem(3);
  constexpr int kCameras = 70;
  for (int i = 0; i < kCameras; ++i) problem.AddBlock(2);
  for (int i = 0; i < 200; ++i) {
    const int point = problem.AddBlock(1);
    for (int view = 0; view < 5; ++view)
      problem.AddResidual(2, {problem.Uniform(0, kCameras - 1), point});
  }
  ExpectDenseStep(&problem);
}

TEST_P(StepTest, EveryBlockIsEliminated) {
  LinearProblem problem(4);
  for (int i = 0; i < 10; ++i)
    problem.AddResidual(40, {problem.AddBlock(kMaxEliminatedSize)});
  EXPECT_EQ(ExpectDenseStep(&problem).linear_solver.reduced_system_size, 0);
}

TEST_P(StepTest, OneResidualBlockLargerThanAChunk) {
  LinearProblem problem(5);
  problem.AddResidual(
      900, {problem.AddBlock(kMaxEliminatedSize + 1), problem.AddBlock(120)});
  EXPECT_EQ(ExpectDenseStep(&problem).num_eliminated_blocks, 0);
}

TEST_P(StepTest, AFewWideCouplings) {
  LinearProblem problem(8);
  const int wide = problem.AddBlock(203);
  const int narrow = problem.AddBlock(2);
  for (const int size : {kMaxEliminatedSize, 7, 3})
    problem.AddResidual(151, {problem.AddBlock(size), wide, narrow});
  problem.AddResidual(4, {narrow});
  EXPECT_EQ(ExpectDenseStep(&problem).num_eliminated_blocks, 3);
}

TEST_P(StepTest, Chain) {
  LinearProblem problem(6);
  for (int i = 0, previous = problem.AddBlock(2); i < 60; ++i) {
    const int next = problem.AddBlock(2);
    problem.AddResidual(3, {std::exchange(previous, next), next});
  }
  EXPECT_GT(ExpectDenseStep(&problem).num_eliminated_blocks, 0);
}

// Long enough to be dissected, with shuffled cameras, one block that all rows
// share and a few loop closures.
TEST_P(StepTest, ChainOfCamerasOverManyTiles) {
  LinearProblem problem(7);
  constexpr int kCameras = 130;
  std::vector<int> cameras(kCameras);
  for (int& camera : cameras) camera = problem.AddBlock(problem.Uniform(5, 9));
  std::shuffle(cameras.begin(), cameras.end(), problem.random);
  const int shared = problem.AddBlock(2);
  for (int i = 0; i < 2 * kCameras; ++i) {
    const int point = problem.AddBlock(1);
    for (int view = 0; view < 4; ++view) {
      const int place = i % 97 == 0 ? problem.Uniform(0, kCameras - 1)
                                    : std::min(i / 2 + view, kCameras - 1);
      problem.AddResidual(3, {cameras[place], shared, point});
    }
  }
  EXPECT_GT(ExpectDenseStep(&problem).num_eliminated_blocks, kCameras);
}

INSTANTIATE_TEST_SUITE_P(, StepTest, testing::ValuesIn(AllMethods()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ceres_gpu::internal
