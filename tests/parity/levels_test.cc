// Real BAL files and a COLMAP model, through each of the three interfaces,
// beside Ceres.

#include <memory>
#include <vector>

#include "bundle_adjuster/bal_file.h"
#include "bundle_adjuster/colmap_file.h"
#include "bundle_adjuster/reconstruction.h"
#include "parity/comparison.h"
#include "support/test_support.h"

namespace ceres_gpu::test {
namespace {

using examples::Adjustment;
using examples::Api;

// The parameter says whether the back ends are the GPU's.
class Levels : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (GetParam()) {
      SKIP_WITHOUT_GPU();
    }
  }

  void ExpectIterationsOfCeres(examples::Reconstruction& reconstruction,
                               bool robustify) {
    Adjustment adjustment(robustify);
    reconstruction.AddTo(&adjustment);
    const std::vector<double> start = adjustment.Save();
    Adjustment::Run run{Api::kHost, /*use_stock_ceres=*/true, Scene().options};
    run.options.max_num_iterations = 3;
    const Solver::Summary theirs = adjustment.Solve(run).summary;
    ASSERT_LT(theirs.final_cost, theirs.initial_cost);

    run.use_stock_ceres = false;
    for (const BackendChoice& choice : AllBackends()) {
      if (choice.on_gpu() != GetParam()) continue;
      choice.Apply(&run.options);
      for (Api api : {Api::kHost, Api::kDevice, Api::kArrays}) {
        // The CPU's back ends differ in nothing that the interface affects.
        if (api != Api::kArrays && !choice.on_gpu() &&
            &choice != &AllBackends()[0])
          continue;
        SCOPED_TRACE(testing::Message()
                     << choice << ", level " << 1 + static_cast<int>(api));
        adjustment.Restore(start);
        run.api = api;
        const Solver::Summary ours = adjustment.Solve(run).summary;
        ExpectSameSummary(ours, theirs, choice.tolerance());
        EXPECT_EQ(ours.backend, choice.backend());
        EXPECT_EQ(ours.num_residual_blocks_on_host == 0,
                  choice.on_gpu() && api != Api::kHost);
        EXPECT_EQ(ours.num_low_precision_factorizations,
                  choice.mixed_precision ? ours.num_linear_solves : 0);
        EXPECT_EQ(ours.num_fp64_refactorizations, 0);
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, Levels, testing::Bool(), [](const auto& info) {
  return info.param ? "Cuda" : "Cpu";
});

TEST_P(Levels, FollowCeresOnProblem49) {
  const char* path = "data/bal/problem-49-7776-pre.txt.bz2";
  SKIP_WITHOUT_DATA(path);
  const examples::BalScene scene = examples::ReadBalFile(DataPath(path), 1);
  enum Form { kPlain, kRobust, kQuaternions };
  for (Form form : {kPlain, kRobust, kQuaternions}) {
    SCOPED_TRACE(form);
    examples::BalSettings settings;
    settings.use_quaternions = settings.use_manifolds = form == kQuaternions;
    ExpectIterationsOfCeres(*MakeBalReconstruction(scene, settings),
                            form == kRobust);
  }
}

// Once the cost changes by less than 1e-8, rounding decides.
TEST_P(Levels, MixedPrecisionAcceptsTheStepsOfFp64) {
  for (const char* path : {"data/bal/problem-21-11315-pre.txt.bz2",
                           "data/bal/problem-49-7776-pre.txt.bz2"}) {
    SKIP_WITHOUT_DATA(path);
    const auto reconstruction =
        MakeBalReconstruction(examples::ReadBalFile(DataPath(path), 1), {});
    Adjustment adjustment(/*robustify=*/false);
    reconstruction->AddTo(&adjustment);
    const std::vector<double> start = adjustment.Save();
    Adjustment::Run run{Api::kArrays, /*use_stock_ceres=*/false,
                        Scene().options};
    run.options.require_gpu = GetParam();
    run.options.max_num_iterations = 20;
    run.options.function_tolerance = 1e-8;
    const Solver::Summary fp64 = adjustment.Solve(run).summary;
    adjustment.Restore(start);
    run.options.use_mixed_precision_solves = true;
    const Solver::Summary mixed = adjustment.Solve(run).summary;
    EXPECT_GT(mixed.num_low_precision_factorizations, 0);
    ASSERT_EQ(mixed.iterations.size(), fp64.iterations.size()) << path;
    for (std::size_t i = 0; i < fp64.iterations.size(); ++i) {
      EXPECT_EQ(mixed.iterations[i].step_is_successful,
                fp64.iterations[i].step_is_successful)
          << path << ", step " << i;
    }
    EXPECT_NEAR(mixed.final_cost, fp64.final_cost, 1e-6 * fp64.final_cost);
  }
}

TEST_P(Levels, FollowCeresOnAColmapModel) {
  const char* path = "data/colmap/sceaux11_simple_radial_bin";
  SKIP_WITHOUT_DATA(path);
  ExpectIterationsOfCeres(
      *MakeColmapReconstruction(examples::ReadColmapModel(DataPath(path))),
      /*robustify=*/false);
}

}  // namespace
}  // namespace ceres_gpu::test
