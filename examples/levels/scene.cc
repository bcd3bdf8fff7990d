#include "scene.h"

#include <iostream>
#include <random>

Scene::Scene() {
  constexpr int kNumPoses = 10;
  constexpr int kNumPoints = 2000;
  std::mt19937 random;
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int i = 0; i < kNumPoses; ++i)
    poses.insert(poses.end(), {0, 0, 0, 0.5 * i, 0, 5});
  for (int j = 0; j < kNumPoints; ++j) {
    const double point[] = {uniform(random), uniform(random), uniform(random)};
    for (int i = 0; i < kNumPoses; ++i) {
      double seen[2];
      Reprojection{0, 0}(&poses[6 * i], point, seen);
      observations.push_back({seen[0], seen[1]});
      pose_indices.push_back(i);
      point_indices.push_back(j);
    }
    for (const double value : point)
      points.push_back(value + 0.1 * uniform(random));
  }
}

ceres_gpu::Solver::Options GpuOptions() {
  ceres_gpu::Solver::Options options;
  options.automatic_precision = true;
  options.linear_solver_type = ceres::DENSE_SCHUR;
  options.dense_linear_algebra_library_type = ceres::CUDA;
  return options;
}

int Report(const ceres_gpu::Solver::Summary& summary) {
  std::cout << summary.FullReport() << '\n';
  const bool fits = summary.IsSolutionUsable() &&
                    summary.final_cost < 1e-9 * summary.initial_cost;
  return fits ? 0 : 1;
}
