// Degenerate problems, repeatability and threads.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "glog/logging.h"
#include "parity/application_scenes.h"
#include "parity/comparison.h"
#include "parity/small_problems.h"

namespace ceres_gpu::test {
namespace {

BACKEND_TEST_SUITE(Robustness);

class WarningCounter : public google::LogSink {
 public:
  WarningCounter() { google::AddLogSink(this); }
  ~WarningCounter() override { google::RemoveLogSink(this); }

  void send(google::LogSeverity severity, const char*, const char*, int,
            const google::LogMessageTime&, const char*, size_t) override {
    count += severity >= google::GLOG_WARNING;
  }

  std::atomic<int> count = 0;
};

// Leaves holes of many sizes, so that the next blocks get addresses in no
// order.
void ScrambleHeap(int seed) {
  std::vector<std::vector<double>> blocks;
  for (int i = 0; i < 2000; ++i) blocks.emplace_back(1 + i % 7);
  std::shuffle(blocks.begin(), blocks.end(), std::mt19937(seed));
}

// A free gauge, points seen once or from far away, and next to no damping.
void AddSingularProblem(Scene& scene, int seed) {
  scene.random.seed(seed);
  SceneSettings settings;
  settings.far_depth = 1e5;
  AddBlender(scene, settings);
  scene.problem.SetParameterBlockVariable(scene.block(1));
  settings.track_length = 1;
  AddOpenMvg(scene, settings);
  scene.options.use_nonmonotonic_steps = false;
  scene.options.initial_trust_region_radius = 1e16;
  scene.options.max_num_consecutive_invalid_steps = 10;
  scene.options.max_num_iterations = 100;
  scene.options.logging_type = ceres::PER_MINIMIZER_ITERATION;
}

// Rounding decides which factorisations succeed, and so now and then which
// local minimum either solver finds.
TEST_P(Robustness, SingularProblemsDoAsWellAsInCeresWithOneWarningEach) {
  constexpr int kNumSeeds = 8;
  int num_worse = 0;
  for (int seed = 0; seed < kNumSeeds; ++seed) {
    const WarningCounter warnings;
    const ScenePair pair =
        SolveBoth([=](Scene& s) { AddSingularProblem(s, seed); });
    const Solver::Summary& ours = pair.ours->summary;
    EXPECT_TRUE(ours.IsSolutionUsable()) << ours.message;
    EXPECT_LE(warnings.count, 1);
    num_worse += ours.final_cost > 1.001 * pair.ceres->summary.final_cost;
  }
  EXPECT_LE(num_worse, kNumSeeds / 4);
}

TEST_P(Robustness, ACostThatOverflowsIsAFailure) {
  const auto scene = Solved([](Scene& s) {
    AddValley(s,
              [](double, double* r, double**) { return r[2] = 1e200, true; });
  });
  EXPECT_EQ(scene->summary.termination_type, ceres::FAILURE);
  EXPECT_EQ(scene->Values(), (std::vector<double>{-1.2, 1.0}));
}

TEST_P(Robustness, TheBitsDependOnNeitherThreadsNorAddresses) {
  SceneSettings settings;
  settings.costs = Costs::kMixed;
  settings.num_images = 12;
  settings.num_points = 1500;
  for (auto solver : {ceres::DENSE_SCHUR, ceres::SPARSE_SCHUR}) {
    std::unique_ptr<Scene> first;
    for (int num_threads : {1, 2, 3, 4, 5, 7, 8, 11, 16, 64}) {
      ScrambleHeap(num_threads);
      auto scene = Solved([&](Scene& s) {
        AddColmap4(s, settings);
        s.options.linear_solver_type = solver;
        s.options.num_threads = num_threads;
        s.options.max_num_iterations = 3;
      });
      ASSERT_TRUE(scene->summary.IsSolutionUsable()) << scene->summary.message;
      if (first == nullptr) {
        first = std::move(scene);
        continue;
      }
      EXPECT_EQ(scene->summary.final_cost, first->summary.final_cost);
      ExpectNear(scene->Values(), first->Values(), 0);
    }
  }
}

TEST_P(Robustness, SolvesFromSeveralThreadsEqualSolvesInTurn) {
  constexpr int kNumThreads = 6;
  const auto solve = [this](int i) {
    SceneSettings settings;
    settings.costs = Costs::kMixed;
    settings.num_points = 100 * (1 + i);
    return Solved([&](Scene& s) {
      (i % 2 == 0 ? AddColmap3 : AddAliceVision)(s, settings);
      s.options.num_threads = 1 + i % 3;
    });
  };
  std::vector<std::unique_ptr<Scene>> together(kNumThreads);
  std::vector<std::thread> threads;
  for (int i = 0; i < kNumThreads; ++i) {
    threads.emplace_back([&, i] { together[i] = solve(i); });
  }
  for (std::thread& thread : threads) thread.join();
  for (int i = 0; i < kNumThreads; ++i) {
    EXPECT_EQ(together[i]->summary.backend, GetParam().backend());
    ExpectNear(together[i]->Values(), solve(i)->Values(), 0);
  }
}

TEST_P(Robustness, ACallbackCanRunASolveOfItsOwn) {
  ExpectParity([this](Scene& s) {
    AddSmallBundle(s);
    s.AddCallback([this, &s](const ceres::IterationSummary&) {
      const auto inner = Solved([](Scene& nested) { AddValley(nested); });
      s.trace.push_back(inner->summary.final_cost);
      return ceres::SOLVER_CONTINUE;
    });
  });
}

TEST_P(Robustness, AnExceptionFromACostFunctionReachesTheCaller) {
  const SceneBuilder builder = [](Scene& s) {
    AddValley(s, [](double x, double*, double**) {
      return x < 0 ? true : throw std::domain_error("x");
    });
  };
  EXPECT_THROW(Solved(builder), std::domain_error);
  ExpectParity([](Scene& s) { AddValley(s); });
}

// A sleep lasts at least as long as asked, however busy the machine is.
TEST_P(Robustness, SlowCostFunctionsShareThreadsAndShowAsEvaluationTime) {
  constexpr double kNap = 1e-3;
  std::mutex mutex;
  // Any of the pool's threads may serve, so only those at one time are counted.
  int num_napping = 0;
  int most_napping = 0;
  const auto scene = Solved([&](Scene& s) {
    for (int i = 0; i < 10000; ++i) {
      AddValley(s, [&, i](double, double*, double**) {
        if (i % 500 != 0) return true;
        std::unique_lock<std::mutex> lock(mutex);
        most_napping = std::max(most_napping, ++num_napping);
        lock.unlock();
        std::this_thread::sleep_for(std::chrono::duration<double>(kNap));
        lock.lock();
        --num_napping;
        return true;
      });
      s.problem.SetParameterBlockConstant(s.block(2 * i));
    }
    s.options.num_threads = 2;
    s.options.max_num_iterations = 1;
  });
  EXPECT_EQ(most_napping, scene->summary.num_threads_used);
  EXPECT_GE(scene->summary.jacobian_evaluation_time_in_seconds, 10 * kNap);
  EXPECT_GE(scene->summary.residual_evaluation_time_in_seconds, 10 * kNap);
}

}  // namespace
}  // namespace ceres_gpu::test
