// Functors in a ceres::Problem: where they run, and how they fail.

#include <string>

#include "ceres/covariance.h"
#include "parity/application_scenes.h"
#include "parity/comparison.h"
#include "parity/small_problems.h"
#include "parity/system_header_functor.h"
#include "parity/troublesome_functors.h"

namespace ceres_gpu::test {
namespace {

using ::testing::IsSubstring;

BACKEND_TEST_SUITE(Functors);

// Adds the functor on two new blocks, at the start of Rosenbrock's valley.
template <class Functor>
Functor* AddFunctor(Scene& scene, ceres::LossFunction* loss = nullptr) {
  auto* functor = new Functor;
  double* x = scene.AddBlock({-1.2});
  double* y = scene.AddBlock({1.0});
  scene.problem.AddResidualBlock(
      new EvaluatorCostFunction<typename Functor::Evaluator>(functor), loss, x,
      y);
  scene.options.max_num_iterations = 20;
  return functor;
}

void ExpectSplit(const Solver::Summary& summary, int on_device, int on_host) {
  const bool on_gpu = summary.backend == Backend::kGpu;
  EXPECT_EQ(summary.num_residual_blocks_on_device, on_gpu ? on_device : 0);
  EXPECT_EQ(summary.num_residual_blocks_on_host,
            on_gpu ? on_host : on_device + on_host);
}

TEST_P(Functors, RegisteredOnesRunOnTheDeviceBesideAnyOtherCostFunction) {
  for (ApplicationScene add :
       {AddColmap3, AddColmap3Rig, AddColmap4, AddAliceVision}) {
    const auto all = Solved([&](Scene& s) { add(s, {Costs::kFunctors}); });
    const int count = all->problem.NumResidualBlocks();
    ExpectSplit(all->summary, count, 0);
    EXPECT_EQ(all->summary.host_evaluation_reasons, std::vector<std::string>());
    const int hidden = (count + 2) / 3;
    ExpectSplit(Solved([&](Scene& s) { add(s, {Costs::kMixed}); })->summary,
                count - hidden, hidden);
  }
}

TEST_P(Functors, BuiltInLossesRunOnTheDeviceAndAllOthersOnTheHost) {
  for (int kind = 0; kind < kNumLosses; ++kind) {
    SCOPED_TRACE(kind);
    const auto scene = ExpectParity([=](Scene& s) {
      AddFunctor<WalledValley>(s, MakeLoss(kind));
      *s.block(1) = 1.4;  // Within the reach of Tukey's loss.
    });
    const bool is_built_in = kind < kNumBuiltInLosses;
    ExpectSplit(scene->summary, is_built_in, !is_built_in);
  }
  ExpectParity([](Scene& s) {
    for (int kind = 0; kind < kNumLosses; ++kind) {
      AddFunctor<WalledValley>(s, MakeLoss(kind));
    }
  });
}

TEST_P(Functors, AFaultAtTheStartOrOnTheWayActsAsInCeres) {
  for (auto fault : {WalledValley::kFalse, WalledValley::kNan,
                     WalledValley::kUnwritten, WalledValley::kInfiniteSlope}) {
    for (double wall : {-2.0, 0.2}) {
      SCOPED_TRACE(testing::Message() << fault << " at " << wall);
      const auto scene = ExpectParity([=](Scene& s) {
        for (int i = 0; i < 100; ++i) AddFunctor<WalledValley>(s);
        *AddFunctor<WalledValley>(s) = {fault, wall};
      });
      EXPECT_EQ(scene->summary.IsSolutionUsable(),
                wall > 0 && fault != WalledValley::kInfiniteSlope);
    }
  }
}

TEST_P(Functors, AChangeBetweenSolvesIsSeen) {
  WalledValley* functor = nullptr;
  const auto scene =
      Solved([&](Scene& s) { functor = AddFunctor<WalledValley>(s); });
  EXPECT_TRUE(scene->summary.IsSolutionUsable());
  functor->wall = -HUGE_VAL;
  SolveWithOurs(*scene);
  EXPECT_EQ(scene->summary.termination_type, ceres::FAILURE);
}

TEST_P(Functors, AnUnregisteredOneRunsOnTheHostAndIsNamed) {
  const auto scene = ExpectParity([](Scene& s) {
    AddFunctor<WalledValley>(s);
    AddFunctor<UnregisteredValley>(s);
  });
  ExpectSplit(scene->summary, 1, 1);
  if (GetParam().on_gpu()) {
    EXPECT_PRED_FORMAT2(IsSubstring, "UnregisteredValley",
                        scene->summary.FullReport());
  }
}

TEST_P(Functors, AHostCallHiddenInASystemHeaderIsNoticed) {
  const auto scene = ExpectParity([](Scene& s) {
    AddFunctor<WalledValley>(s);
    AddFunctor<HiddenHostCall>(s);
  });
  ExpectSplit(scene->summary, 1, 1);
  if (GetParam().on_gpu()) {
    EXPECT_PRED_FORMAT2(IsSubstring, "HiddenHostCall",
                        scene->summary.FullReport());
  }
}

TEST(FunctorCost, ServesCeresCovariance) {
  const auto variance = [](const SceneBuilder& add) {
    const auto scene = Build(add);
    const double* x = scene->block(0);
    ceres::Covariance covariance({});
    double value = 0;
    EXPECT_TRUE(covariance.Compute(std::vector{x}, &scene->problem));
    EXPECT_TRUE(covariance.GetCovarianceBlock(x, x, &value));
    return value;
  };
  EXPECT_NEAR(variance([](Scene& s) { AddFunctor<WalledValley>(s); }),
              variance([](Scene& s) { AddValley(s); }), 1e-12);
}

}  // namespace
}  // namespace ceres_gpu::test
