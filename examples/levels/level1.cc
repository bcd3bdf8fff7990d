// Level 1: any ceres::Problem. The GPU does the linear algebra.

#include "ceres/autodiff_cost_function.h"
#include "ceres/problem.h"
#include "ceres_gpu/ceres_gpu.h"
#include "scene.h"

int main() {
  Scene scene;
  ceres::Problem problem;
  for (std::size_t i = 0; i < scene.observations.size(); ++i) {
    problem.AddResidualBlock(
        new ceres::AutoDiffCostFunction<Reprojection, 2, 6, 3>(
            new Reprojection(scene.observations[i])),
        nullptr, scene.pose_of(i), scene.point_of(i));
  }

  ceres_gpu::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_SCHUR;
  options.dense_linear_algebra_library_type = ceres::CUDA;
  options.use_mixed_precision_solves = true;
  ceres_gpu::Solver::Summary summary;
  ceres_gpu::Solve(options, &problem, &summary);
  return Report(summary);
}
