// The data of the examples: cameras in a row that all see the same points.

#ifndef LEVELS_SCENE_H_
#define LEVELS_SCENE_H_

#include <cstdint>
#include <vector>

#include "ceres_gpu/ceres_gpu.h"
#include "reprojection.h"

struct Scene {
  // Exact observations, and points that start in the wrong place.
  Scene();

  double* pose_of(std::size_t i) { return &poses[6 * pose_indices[i]]; }
  double* point_of(std::size_t i) { return &points[3 * point_indices[i]]; }

  std::vector<double> poses;
  std::vector<double> points;
  // One entry per observation.
  std::vector<Reprojection> observations;
  std::vector<std::int32_t> pose_indices;
  std::vector<std::int32_t> point_indices;
};

// The GPU where there is one, and otherwise the CPU.
ceres_gpu::Solver::Options GpuOptions();

// Prints the report, and returns 0 if the solve fitted the observations.
int Report(const ceres_gpu::Solver::Summary& summary);

#endif  // LEVELS_SCENE_H_
