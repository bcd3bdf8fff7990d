// A scene in the form of "Bundle Adjustment in the Large" (Agarwal, Snavely,
// Seitz and Szeliski, ECCV 2010).
//
// A camera is an angle-axis rotation R, a translation t, a focal length f and
// two radial terms. It sees the point X at
//
//   P = R X + t,   p = -(P.x, P.y) / P.z,   f (1 + k1 |p|^2 + k2 |p|^4) p.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_BAL_SCENE_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_BAL_SCENE_H_

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "bundle_adjuster/geometry.h"

namespace ceres_gpu::examples {

struct BalScene {
  static constexpr int kCameraSize = 9;
  // Where each part of a camera starts, after the rotation.
  static constexpr int kTranslation = 3;
  static constexpr int kFocalLength = 6;

  std::int64_t num_cameras() const { return cameras.size() / kCameraSize; }
  std::int64_t num_points() const { return points.size() / 3; }
  std::int64_t num_observations() const { return pixels.size(); }

  double* camera(std::int64_t i) { return &cameras[kCameraSize * i]; }
  const double* camera(std::int64_t i) const {
    return &cameras[kCameraSize * i];
  }

  std::vector<double> cameras;
  std::vector<double> points;
  // One entry per observation.
  std::vector<std::int32_t> camera_indices;
  std::vector<std::int32_t> point_indices;
  std::vector<Pixel> pixels;
};

struct SceneSize {
  std::int64_t num_cameras = 0;
  std::int64_t num_points = 0;
  std::int64_t num_observations = 0;

  // Such as "21 cameras, 11315 points and 36455 observations".
  std::string ToString() const;
  // Why Ceres could not count, or this machine not hold, such a scene; empty if
  // they can.
  std::string WhyTooLarge() const;
};

// The generator of one part of a job. Parts are independent of each other, so
// they can run on any thread.
std::mt19937_64 RandomGenerator(std::uint32_t seed, std::uint32_t stream,
                                std::uint32_t part = 0);

// -R't, and the translation that puts the camera there.
Vector3 CameraCenter(const double* camera);
void SetCameraCenter(const Vector3& center, double* camera);

// X -> scale (X - origin), which changes no residual.
struct Similarity {
  Vector3 origin = {};
  double scale = 1;

  Similarity Inverse() const;
};

void Transform(const Similarity& similarity, BalScene* scene);

// What moves the points' median to 0, and makes their median L1 distance from
// it 100, as Ceres's bundle_adjuster does before every solve.
Similarity Normalization(const BalScene& scene, int num_threads);

// Standard deviations of Gaussian noise. Rotations turn a camera about its own
// centre. The noise of each kind is the same whatever the other two are.
struct Perturbation {
  double rotation_sigma = 0;
  double translation_sigma = 0;
  double point_sigma = 0;
  std::uint32_t seed = 0;
};

void Perturb(const Perturbation& perturbation, int num_threads,
             BalScene* scene);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_BAL_SCENE_H_
