// One step of the solver, on each side, against dense algebra.

#include "linear_problem.h"
#include "method_step.h"

namespace ceres_gpu::internal {
namespace {

using test::LinearProblem;

class StepTest : public MethodTest {
 protected:
  static ModelStatistics ExpectDenseStep(
      LinearProblem* problem,
      ceres::LinearSolverType type = ceres::DENSE_SCHUR) {
    const LinearProblem::Step expected = problem->DenseStep(kRadius);
    const Outcome outcome = TakeStep(problem->problem, type, 1);
    const Eigen::VectorXd x = problem->TakeValues();
    EXPECT_LT((x - expected.x).norm(),
              (GetParam().is_iterative() ? 1e-9 : 1e-11) * expected.x.norm());
    EXPECT_NEAR(outcome.step.model_cost_change, expected.model_cost_change,
                1e-11 * expected.model_cost_change);
    const Outcome threaded = TakeStep(problem->problem, type, 5);
    EXPECT_TRUE(problem->TakeValues() == x)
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
