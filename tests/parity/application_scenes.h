// Seeded scenes with the blocks, manifolds, constants, bounds and losses that
// real applications give to Ceres.

#ifndef CERES_GPU_TESTS_PARITY_APPLICATION_SCENES_H_
#define CERES_GPU_TESTS_PARITY_APPLICATION_SCENES_H_

#include <vector>

#include "parity/scene.h"

namespace ceres_gpu::test {

// How the solver sees the cost functions.
enum class Costs {
  kOpaque,    // As any ceres::CostFunction.
  kFunctors,  // As functors, which are registered for the device.
  kMixed,     // Each residual block one way or the other.
};

struct SceneSettings {
  Costs costs = Costs::kOpaque;
  int num_images = 7;
  int num_points = 60;
  // Each point is seen by this many consecutive images, as along a path.
  int track_length = 4;
  // Whether each image has intrinsics of its own.
  bool own_intrinsics = false;
  // The depth of every seventh point; the others are at about 8.
  double far_depth = 8;
};

using ApplicationScene = void (*)(Scene&, const SceneSettings&);

void AddColmap3(Scene& scene, const SceneSettings& settings);
void AddColmap3Rig(Scene& scene, const SceneSettings& settings);
void AddColmap4(Scene& scene, const SceneSettings& settings);
void AddGlomapPositioning(Scene& scene, const SceneSettings& settings);
void AddOpenMvg(Scene& scene, const SceneSettings& settings);
void AddAliceVision(Scene& scene, const SceneSettings& settings);
void AddBlender(Scene& scene, const SceneSettings& settings);

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_PARITY_APPLICATION_SCENES_H_
