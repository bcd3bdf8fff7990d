// Level 2: cost functions that the GPU evaluates too. Their kernels come from
// reprojection.cu.

#include "ceres/problem.h"
#include "ceres_gpu/ceres_gpu.h"
#include "scene.h"

int main() {
  Scene scene;
  ceres::Problem problem;
  for (std::size_t i = 0; i < scene.observations.size(); ++i) {
    problem.AddResidualBlock(
        new ceres_gpu::AutoDiffCostFunction<Reprojection, 2, 6, 3>(
            new Reprojection(scene.observations[i])),
        nullptr, scene.pose_of(i), scene.point_of(i));
  }

  ceres_gpu::Solver::Summary summary;
  ceres_gpu::Solve(GpuOptions(), &problem, &summary);
  return Report(summary);
}
