// One step of each method on real files, against Ceres's. A solve would not
// choose a sparse factorisation at their size.

#include <vector>

#include "Eigen/Core"
#include "bundle_adjuster/bal_error.h"
#include "bundle_adjuster/bal_file.h"
#include "ceres/autodiff_cost_function.h"
#include "ceres/solver.h"
#include "method_step.h"

namespace ceres_gpu::internal {
namespace {

using examples::BalAngleAxisError;
using examples::BalScene;

void AddErrors(BalScene* scene, ceres::Problem* problem) {
  for (std::int64_t i = 0; i < scene->num_observations(); ++i) {
    problem->AddResidualBlock(
        new ceres::AutoDiffCostFunction<BalAngleAxisError, 2, 9, 3>(
            new BalAngleAxisError{scene->pixels[i]}),
        nullptr, scene->camera(scene->camera_indices[i]),
        &scene->points[std::size_t{3} * scene->point_indices[i]]);
  }
}

// Each parameter of a camera has its own unit, so each is compared by itself.
void ExpectSameChange(const std::vector<double>& start,
                      const std::vector<double>& ours,
                      const std::vector<double>& theirs, int block_size) {
  const auto blocks = [&](const std::vector<double>& values) {
    return Eigen::Map<const Eigen::MatrixXd>(
        values.data(), block_size,
        static_cast<Eigen::Index>(values.size()) / block_size);
  };
  for (int i = 0; i < block_size; ++i) {
    EXPECT_LT((blocks(ours) - blocks(theirs)).row(i).norm(),
              1e-8 * (blocks(theirs) - blocks(start)).row(i).norm())
        << i;
  }
}

using RealStepTest = MethodTest;

TEST_P(RealStepTest, IsThatOfCeres) {
  for (const char* file : {"data/bal/problem-21-11315-pre.txt.bz2",
                           "data/bal/problem-49-7776-pre.txt.bz2"}) {
    SCOPED_TRACE(file);
    SKIP_WITHOUT_DATA(file);
    const BalScene start = examples::ReadBalFile(test::DataPath(file), 2);
    BalScene ours = start;
    ceres::Problem our_problem;
    AddErrors(&ours, &our_problem);
    TakeStep(our_problem, ceres::DENSE_SCHUR, 2);

    BalScene theirs = start;
    ceres::Problem their_problem;
    AddErrors(&theirs, &their_problem);
    ceres::Solver::Options options;
    options.linear_solver_type = ceres::DENSE_SCHUR;
    options.max_num_iterations = 1;
    options.initial_trust_region_radius = kRadius;
    options.min_lm_diagonal = 1e-32;
    options.logging_type = ceres::SILENT;
    ceres::Solver::Summary summary;
    ceres::Solve(options, &their_problem, &summary);

    ExpectSameChange(start.cameras, ours.cameras, theirs.cameras, 9);
    ExpectSameChange(start.points, ours.points, theirs.points, 3);
  }
}

INSTANTIATE_TEST_SUITE_P(, RealStepTest, testing::ValuesIn(AllMethods()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ceres_gpu::internal
