// Where a solve runs, and that every choice of options solves or says why not.

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

#include "ceres/ordered_groups.h"
#include "ceres/version.h"
#include "parity/application_scenes.h"
#include "parity/comparison.h"
#include "parity/small_problems.h"
#include "parity/troublesome_functors.h"
#include "support/temporary_directory.h"
#include "support/test_support.h"

#ifdef CERES_GPU_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace ceres_gpu::test {
namespace {

using ::testing::IsSubstring;

// Sets an environment variable for one scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name) {
    setenv(name, value, 1);
  }
  ~ScopedVariable() { unsetenv(name_); }

 private:
  const char* name_;
};

void AddTinyProblem(Scene& scene) { AddSmallBundle(scene); }

// Large enough that CUDA is chosen without require_gpu.
void AddLargeProblem(Scene& scene) {
  SceneSettings settings;
  settings.num_images = 40;
  settings.num_points = 10000;
  settings.track_length = 5;
  AddOpenMvg(scene, settings);
  scene.options.max_num_iterations = 2;
}

std::unique_ptr<Scene> SolveOnCuda(const SceneBuilder& add,
                                   const SceneBuilder& change = nullptr) {
  auto scene = Build(add);
  scene->options.dense_linear_algebra_library_type = ceres::CUDA;
  if (change) change(*scene);
  SolveWithOurs(*scene);
  return scene;
}

void ExpectUntouchedFailure(const Scene& scene, const SceneBuilder& add) {
  EXPECT_EQ(scene.summary.termination_type, ceres::FAILURE);
  EXPECT_EQ(scene.Values(), Build(add)->Values());
}

TEST(Routing, CudaIsAValidChoiceWhateverCeresWasBuiltWith) {
  const auto scene = SolveOnCuda(AddLargeProblem);
  std::string error;
  EXPECT_TRUE(scene->options.IsValid(&error)) << error;
  const Solver::Summary& summary = scene->summary;
  EXPECT_TRUE(summary.IsSolutionUsable()) << summary.message;
  if (WhyNoGpu().empty()) {
    EXPECT_EQ(summary.backend, Backend::kGpu) << summary.fallback_reason;
    EXPECT_PRED_FORMAT2(IsSubstring, ListDevices().at(0).name,
                        summary.FullReport());
  } else {
    EXPECT_EQ(summary.backend, Backend::kCpu);
    EXPECT_PRED_FORMAT2(IsSubstring, WhyNoGpu(), summary.fallback_reason);
    EXPECT_PRED_FORMAT2(IsSubstring, WhyNoGpu(), summary.FullReport());
  }
}

TEST(Routing, APreferredGpuLeavesTheDenseLibraryForTheCpu) {
  const auto prefer = [](Scene& s) {
    s.options.dense_linear_algebra_library_type = ceres::LAPACK;
    s.options.prefer_gpu = true;
  };
  const Solver::Summary small = SolveOnCuda(AddTinyProblem, prefer)->summary;
  EXPECT_EQ(small.backend, Backend::kCpu);
  EXPECT_EQ(small.dense_linear_algebra_library_type, ceres::LAPACK);
  EXPECT_NE(small.fallback_reason, "");
  EXPECT_EQ(SolveOnCuda(AddLargeProblem, prefer)->summary.backend,
            WhyNoGpu().empty() ? Backend::kGpu : Backend::kCpu);
}

TEST(Routing, WhatIsNotAcceleratedGoesToCeresUnchanged) {
  const SceneBuilder changes[] = {
      [](Scene& s) { s.options.minimizer_type = ceres::LINE_SEARCH; },
      [](Scene& s) { s.options.trust_region_strategy_type = ceres::DOGLEG; },
      [](Scene& s) { s.options.use_inner_iterations = true; },
      [](Scene& s) {
        s.options.check_gradients = true,
        s.options.gradient_check_relative_precision = 1e-3;
      },
      [](Scene& s) { s.options.linear_solver_type = ceres::CGNR; },
      [](Scene& s) {
        s.options.linear_solver_type = ceres::SPARSE_NORMAL_CHOLESKY;
      },
      [](Scene& s) { s.options.linear_solver_type = ceres::DENSE_QR; }};
  for (const SceneBuilder& change : changes) {
    SCOPED_TRACE(&change - changes);
    const auto ours = SolveOnCuda(AddTinyProblem, change);
    const auto theirs = Build(AddTinyProblem);
    change(*theirs);
    SolveWithStockCeres(*theirs);
    EXPECT_TRUE(ours->summary.IsSolutionUsable()) << ours->summary.message;
    ExpectNear(ours->Values(), theirs->Values(), 1e-9);
    EXPECT_EQ(ours->summary.backend, Backend::kCeres);
    EXPECT_NE(ours->summary.fallback_reason, "");
    EXPECT_PRED_FORMAT2(IsSubstring, ours->summary.fallback_reason,
                        ours->summary.FullReport());

    ExpectUntouchedFailure(*SolveOnCuda(AddTinyProblem,
                                        [&](Scene& s) {
                                          change(s);
                                          s.options.require_gpu = true;
                                        }),
                           AddTinyProblem);
  }
}

TEST(Routing, CeresDumpsTheIterationsThatAreAskedFor) {
  const TemporaryDirectory folder;
  const auto scene = SolveOnCuda(AddTinyProblem, [&](Scene& s) {
    s.options.trust_region_minimizer_iterations_to_dump = {1};
    s.options.trust_region_problem_dump_directory = folder.path();
  });
  EXPECT_EQ(scene->summary.backend, Backend::kCeres);
  EXPECT_GT(folder.NumEntries(), 0);
}

#if CERES_VERSION_MAJOR > 2 || CERES_VERSION_MINOR > 1
TEST(Routing, CudaSparseAsksForTheGpuWithEverySolver) {
  for (auto solver :
       {ceres::DENSE_SCHUR, ceres::SPARSE_SCHUR, ceres::ITERATIVE_SCHUR,
        ceres::SPARSE_NORMAL_CHOLESKY, ceres::CGNR}) {
    const auto scene = Build(AddTinyProblem);
    scene->options.linear_solver_type = solver;
    scene->options.sparse_linear_algebra_library_type = ceres::CUDA_SPARSE;
    SolveWithOurs(*scene);
    EXPECT_TRUE(scene->summary.IsSolutionUsable()) << scene->summary.message;
    EXPECT_NE(scene->summary.fallback_reason, "");
  }
}
#endif

TEST(Routing, AForwardedSolveLeavesTheOrderingsAlone) {
  const auto scene = SolveOnCuda(AddTinyProblem, [](Scene& s) {
    std::vector<double*> blocks;
    s.problem.GetParameterBlocks(&blocks);
    s.SetOrdering({blocks});
    s.problem.SetParameterBlockConstant(s.block(0));
    s.options.trust_region_strategy_type = ceres::DOGLEG;
  });
  EXPECT_EQ(scene->summary.backend, Backend::kCeres);
  EXPECT_EQ(scene->options.linear_solver_ordering->NumElements(), 16);
  EXPECT_EQ(scene->options.linear_solver_ordering->NumGroups(), 1);
}

// Expects a solution wherever Ceres has one, and a reason wherever not.
void ExpectSolvedOrExplained(const SceneBuilder& builder,
                             const BackendChoice& choice) {
  const auto theirs = Build(builder);
  const bool aborts_ceres_2_1 =
      theirs->options.linear_solver_type == ceres::CGNR &&
      theirs->options.preconditioner_type == ceres::SCHUR_JACOBI;
  if (!aborts_ceres_2_1) SolveWithStockCeres(*theirs);
  const auto ours = Build(builder);
  choice.Apply(&ours->options);
  ours->options.require_gpu &= WhyNoGpu().empty();
  SolveWithOurs(*ours);
  const Solver::Summary& summary = ours->summary;
  if (summary.IsSolutionUsable()) {
    EXPECT_LT(summary.final_cost, 0.6 * summary.initial_cost);
  } else {
    EXPECT_NE(summary.message, "");
    EXPECT_TRUE(ours->options.require_gpu || choice.mixed_precision ||
                !theirs->summary.IsSolutionUsable())
        << summary.message;
  }
}

TEST(Routing, EverySolverLibraryAndPrecisionSolvesOrGivesAReason) {
  for (auto solver :
       {ceres::DENSE_NORMAL_CHOLESKY, ceres::DENSE_QR,
        ceres::SPARSE_NORMAL_CHOLESKY, ceres::DENSE_SCHUR, ceres::SPARSE_SCHUR,
        ceres::ITERATIVE_SCHUR, ceres::CGNR}) {
    for (auto sparse :
         {ceres::SUITE_SPARSE, ceres::EIGEN_SPARSE, ceres::NO_SPARSE}) {
      for (auto preconditioner :
           {ceres::IDENTITY, ceres::JACOBI, ceres::SCHUR_JACOBI}) {
        for (const BackendChoice& choice : AllBackends()) {
          SCOPED_TRACE(testing::Message()
                       << ceres::LinearSolverTypeToString(solver) << ' '
                       << sparse << ' ' << preconditioner << ' ' << choice);
          ExpectSolvedOrExplained(
              [=](Scene& s) {
                AddSmallBundle(s);
                s.options.linear_solver_type = solver;
                s.options.sparse_linear_algebra_library_type = sparse;
                s.options.preconditioner_type = preconditioner;
              },
              choice);
        }
      }
    }
  }
}

TEST(Routing, AllPairingsOfPlainAndExtendedTypesWork) {
  using ceres_gpu::Solve;  // The calls below must not be ambiguous.
  const auto scene = Build(AddTinyProblem);
  scene->options.max_num_iterations = 1;
  const ceres::Solver::Options plain_options = scene->options;
  ceres::Solver::Summary plain_summary;
  Solve(plain_options, &scene->problem, &plain_summary);
  Solve(plain_options, &scene->problem, &scene->summary);
  EXPECT_EQ(scene->summary.initial_cost, plain_summary.final_cost);

  scene->options.require_gpu = true;
  scene->options.device = 1000;
  Solve(scene->options, &scene->problem, &plain_summary);
  EXPECT_EQ(plain_summary.termination_type, ceres::FAILURE);
}

TEST(Routing, ADeviceThatIsNotThereIsNamed) {
  const auto required = SolveOnCuda(AddTinyProblem, [](Scene& s) {
    s.options.require_gpu = true;
    s.options.device = 1000;
  });
  ExpectUntouchedFailure(*required, AddTinyProblem);
  const ScopedVariable device("CERES_GPU_DEVICE", "1000");
  const auto optional = SolveOnCuda(AddLargeProblem);
  EXPECT_EQ(optional->summary.backend, Backend::kCpu);
  const std::string cause = ListDevices().empty() ? WhyNoGpu() : "1000";
  EXPECT_PRED_FORMAT2(IsSubstring, cause, required->summary.message);
  EXPECT_PRED_FORMAT2(IsSubstring, cause, optional->summary.fallback_reason);
}

#ifdef CERES_GPU_WITH_CUDA
TEST(Routing, AnotherDeviceCanBeChosenAndTheCallersIsRestored) {
  if (ListDevices().size() < 2) GTEST_SKIP() << "Needs two GPUs";
  ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
  const auto scene =
      SolveOnCuda(AddLargeProblem, [](Scene& s) { s.options.device = 1; });
  EXPECT_EQ(scene->summary.device, ListDevices()[1].name);
  int current = -1;
  ASSERT_EQ(cudaGetDevice(&current), cudaSuccess);
  EXPECT_EQ(current, 0);
}
#endif

TEST(Routing, TheEnvironmentCanChooseTheBackEnd) {
  const auto solve_with = [](const char* backend) {
    const ScopedVariable variable("CERES_GPU_BACKEND", backend);
    const auto scene = Build(AddTinyProblem);
    SolveWithOurs(*scene);
    return scene->summary;
  };
  // Too small for the GPU, which it would not say unless CUDA had been chosen.
  EXPECT_NE(solve_with("cuda").fallback_reason, "");
  EXPECT_EQ(solve_with("lapack").dense_linear_algebra_library_type,
            ceres::LAPACK);
  const Solver::Summary unknown = solve_with("abacus");
  EXPECT_EQ(unknown.termination_type, ceres::FAILURE);
  EXPECT_PRED_FORMAT2(IsSubstring, "abacus", unknown.message);
}

// In a fresh process, which no other test has started CUDA in.
TEST(RoutingDeathTest, SmallSolvesNeverLoadCuda) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto count_faults = [] {
    int faults = 0;
    for (int i = 0; i < 20; ++i) {
      const auto scene = SolveOnCuda([](Scene& s) { AddColmap3(s, {}); });
      faults += scene->summary.backend != Backend::kCpu;
    }
    std::ifstream file("/proc/self/maps");
    const std::string maps(std::istreambuf_iterator<char>(file), {});
    for (const char* library : {"libcuda.", "libcublas", "libcusolver"}) {
      faults += maps.find(library) != std::string::npos;
    }
    return faults;
  };
  EXPECT_EXIT(std::_Exit(count_faults()), testing::ExitedWithCode(0), "");
}

// In a process of its own, since the fault ends that process's use of the GPU.
TEST(RoutingDeathTest, AFaultOnTheDeviceIsAFailureAndThenTheCpuSolves) {
  SKIP_WITHOUT_GPU();
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const SceneBuilder add = [](Scene& s) {
    AddValley(s);
    s.problem.AddResidualBlock(
        new EvaluatorCostFunction<WalledValley::Evaluator>(
            new WalledValley{WalledValley::kDeviceTrap, 0.2}),
        nullptr, s.block(0), s.block(1));
    s.options.require_gpu = true;
    s.options.update_state_every_iteration = true;
  };
  const auto goes_as_promised = [&] {
    const auto faulted = SolveOnCuda(add), next = SolveOnCuda(AddLargeProblem);
    std::cerr << faulted->summary.message << next->summary.fallback_reason;
    return faulted->summary.termination_type == ceres::FAILURE &&
           faulted->Values() == Build(add)->Values() &&
           next->summary.backend == Backend::kCpu &&
           next->summary.IsSolutionUsable();
  };
  EXPECT_EXIT(std::_Exit(goes_as_promised() ? 0 : 1),
              testing::ExitedWithCode(0), "The GPU failed.*faulted earlier");
}

bool CgStoodIn(const Scene& scene) {
  return scene.summary.linear_solver_type_used == ceres::ITERATIVE_SCHUR;
}

// Conjugate gradients' steps are not exact.
void ExpectResultOfCg(const Scene& limited, const Scene& unlimited) {
  EXPECT_NE(limited.summary.fallback_reason, "");
  EXPECT_NEAR(limited.summary.final_cost, unlimited.summary.final_cost,
              1e-3 * unlimited.summary.final_cost);
}

TEST(Routing, WithTooLittleDeviceMemoryTheCpuSolves) {
  SKIP_WITHOUT_GPU();
  const auto unlimited = SolveOnCuda(AddLargeProblem);
  const std::int64_t peak = unlimited->summary.peak_device_memory_bytes;
  ASSERT_GT(peak, 0);
  for (std::int64_t limit :
       {std::int64_t{1}, peak / 8, peak / 2, peak - 1, peak}) {
    SCOPED_TRACE(limit);
    const auto scene = SolveOnCuda(AddLargeProblem, [=](Scene& s) {
      s.options.max_device_memory_bytes = limit;
    });
    if (CgStoodIn(*scene)) {
      ExpectResultOfCg(*scene, *unlimited);
    } else {
      ExpectSameResult(*scene, *unlimited, 1e-8);
    }
    EXPECT_LE(scene->summary.peak_device_memory_bytes, limit);
    if (limit <= peak / 8) {
      EXPECT_EQ(scene->summary.backend, Backend::kCpu);
      EXPECT_PRED_FORMAT2(IsSubstring, "memory",
                          scene->summary.fallback_reason);
    }
  }
}

// The limits are close enough to make each sizeable allocation fail in turn.
TEST(Routing, ARequiredGpuThatRunsOutOfMemoryFailsCleanly) {
  SKIP_WITHOUT_GPU();
  const SceneBuilder add = [](Scene& s) {
    AddAliceVision(s, {Costs::kMixed});
    s.options.require_gpu = true;
    s.options.use_mixed_precision_solves = true;
  };
  const auto unlimited = SolveOnCuda(add);
  const std::int64_t peak = unlimited->summary.peak_device_memory_bytes;
  ASSERT_GT(peak, 0);
  for (std::int64_t limit = 1; limit < peak; limit += limit / 16 + 256) {
    const auto scene = SolveOnCuda(
        add, [=](Scene& s) { s.options.max_device_memory_bytes = limit; });
    if (scene->summary.IsSolutionUsable() && CgStoodIn(*scene)) {
      ExpectResultOfCg(*scene, *unlimited);
    } else if (scene->summary.IsSolutionUsable()) {
      ExpectNear(scene->Values(), unlimited->Values(), 1e-6);
    } else {
      ExpectUntouchedFailure(*scene, add);
      EXPECT_PRED_FORMAT2(IsSubstring, "memory", scene->summary.message);
    }
  }
  EXPECT_EQ(SolveOnCuda(add)->Values(), unlimited->Values());
}

}  // namespace
}  // namespace ceres_gpu::test
