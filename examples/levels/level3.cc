// Level 3: arrays, with no object per residual.

#include "ceres/loss_function.h"
#include "ceres_gpu/ceres_gpu.h"
#include "scene.h"

int main() {
  Scene scene;
  const ceres::HuberLoss loss(0.01);
  ceres_gpu::ArrayProblem problem;
  const auto poses = problem.AddParameterArray(scene.poses, 6);
  const auto points = problem.AddParameterArray(scene.points, 3);
  problem.SetConstant(poses, 0);
  problem.AddResidualArray<ceres_gpu::AutoDiff<Reprojection, 2, 6, 3>>(
      scene.observations, &loss,
      {{poses, scene.pose_indices}, {points, scene.point_indices}});

  ceres_gpu::Solver::Summary summary;
  ceres_gpu::Solve(GpuOptions(), &problem, &summary);
  return Report(summary);
}
