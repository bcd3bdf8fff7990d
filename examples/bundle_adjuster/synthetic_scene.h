// Generated scenes with the sizes and track lengths of the large BAL problems.
//
// Cameras, in shuffled order, stand on a ring around a cube of points or in a
// chain along a wall of them. Each point is seen by 2 plus a log-normal number
// of cameras from one stretch. Observations have noise and outliers, and the
// start is about 10 pixels off.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_SYNTHETIC_SCENE_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_SYNTHETIC_SCENE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "bundle_adjuster/bal_scene.h"

namespace ceres_gpu::examples {

struct SyntheticShape {
  SceneSize size;
  double track_length_deviation;
  int max_track_length;
  // The part of all cameras that a short track is drawn from.
  double stretch;
  bool is_chain;
  // Whether all cameras have the same focal length.
  bool has_one_lens = false;
};

// Takes T257, V744, V1778, L1723, C5000, F13682, or
// CAMERASxPOINTSxOBSERVATIONS, and returns nothing for any other name.
std::optional<SyntheticShape> ParseSyntheticShape(const std::string& name);

// The same tracks, with `factor` times the cameras and points. Neither is taken
// below what makes a sound problem.
SyntheticShape Scaled(SyntheticShape shape, double factor);

// Of each coordinate of an observation, outliers included. The least cost is
// near half of this for each residual beyond the number of unknowns.
double NoiseVariance();

// The scene depends on the shape and the seed alone. Throws
// std::invalid_argument if no scene has this size, or it is too large.
BalScene GenerateScene(const SyntheticShape& shape, std::uint32_t seed,
                       int num_threads);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_SYNTHETIC_SCENE_H_
