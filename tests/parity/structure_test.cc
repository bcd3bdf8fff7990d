// Block structures, random ones and those of real applications, beside Ceres.

#include "parity/application_scenes.h"
#include "parity/comparison.h"
#include "parity/small_problems.h"

namespace ceres_gpu::test {
namespace {

BACKEND_TEST_SUITE(RandomStructure);

constexpr int kNumSeeds = 30;

TEST_P(RandomStructure, FollowsCeres) {
  for (int seed = 0; seed < kNumSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    ExpectParity([=](Scene& s) { AddRandomStructure(s, seed, false); });
  }
}

TEST_P(RandomStructure, FollowsCeresWithinBounds) {
  for (int seed = 100; seed < 100 + kNumSeeds / 3 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    ExpectParity([=](Scene& s) { AddRandomStructure(s, seed, true); });
  }
}

class Application : public BackendTest {
 protected:
  // With every kind of cost function, of intrinsics and of Schur solver.
  void ExpectParityOn(ApplicationScene add) {
    for (bool own_intrinsics : {false, true}) {
      SCOPED_TRACE(own_intrinsics ? "own intrinsics" : "shared intrinsics");
      SceneSettings settings;
      settings.own_intrinsics = own_intrinsics;
      for (Costs costs : {Costs::kOpaque, Costs::kFunctors, Costs::kMixed}) {
        SCOPED_TRACE(static_cast<int>(costs));
        settings.costs = costs;
        const auto scene = ExpectParity([&](Scene& s) { add(s, settings); });
        EXPECT_LT(scene->summary.final_cost, 0.2 * scene->summary.initial_cost);
      }
      ExpectParity([&](Scene& s) {
        add(s, settings);
        s.options.linear_solver_type = ceres::SPARSE_SCHUR;
      });
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, Application, testing::ValuesIn(AllBackends()),
                         testing::PrintToStringParamName());

TEST_P(Application, Colmap3) { ExpectParityOn(AddColmap3); }
TEST_P(Application, Colmap3Rig) { ExpectParityOn(AddColmap3Rig); }
TEST_P(Application, Colmap4) { ExpectParityOn(AddColmap4); }
TEST_P(Application, GlomapPositioning) { ExpectParityOn(AddGlomapPositioning); }
TEST_P(Application, OpenMvg) { ExpectParityOn(AddOpenMvg); }
TEST_P(Application, AliceVision) { ExpectParityOn(AddAliceVision); }
TEST_P(Application, Blender) { ExpectParityOn(AddBlender); }

TEST_P(Application, ALongChainWithSharedIntrinsicsGivesCeresPoses) {
  SceneSettings settings;
  settings.num_images = 120;
  settings.num_points = 1500;
  for (auto solver : {ceres::DENSE_SCHUR, ceres::SPARSE_SCHUR}) {
    ExpectParity([&](Scene& s) {
      AddColmap3(s, settings);
      s.options.linear_solver_type = solver;
      s.options.max_num_iterations = 4;
      s.options.num_threads = 2;
    });
  }
}

}  // namespace
}  // namespace ceres_gpu::test
