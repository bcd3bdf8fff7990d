// A COLMAP sparse model, with all that its files hold, in the files' order.
// The format is described at https://colmap.github.io/format.html.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COLMAP_MODEL_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COLMAP_MODEL_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "bundle_adjuster/bal_scene.h"
#include "bundle_adjuster/geometry.h"

namespace ceres_gpu::examples {

// The camera models that can be refined, under COLMAP's numbers.
enum class Lens : std::int32_t {
  kSimplePinhole = 0,
  kPinhole = 1,
  kSimpleRadial = 2,
  kRadial = 3,
  kOpenCv = 4,
  kOpenCvFisheye = 5,
  kFullOpenCv = 6,
  kSimpleRadialFisheye = 8,
  kRadialFisheye = 9,
  kThinPrismFisheye = 10,
};

// A camera's parameters are its focal lengths, the two coordinates of its
// principal point, and its distortion terms.
struct LensInfo {
  Lens lens;
  const char* name;
  int num_focal_lengths;
  int num_distortion_terms;
  bool is_fisheye;

  constexpr int num_parameters() const {
    return num_focal_lengths + 2 + num_distortion_terms;
  }
};

inline constexpr std::array<LensInfo, 10> kLenses = {{
    {Lens::kSimplePinhole, "SIMPLE_PINHOLE", 1, 0, false},
    {Lens::kPinhole, "PINHOLE", 2, 0, false},
    {Lens::kSimpleRadial, "SIMPLE_RADIAL", 1, 1, false},
    {Lens::kRadial, "RADIAL", 1, 2, false},
    {Lens::kOpenCv, "OPENCV", 2, 4, false},
    {Lens::kOpenCvFisheye, "OPENCV_FISHEYE", 2, 4, true},
    {Lens::kFullOpenCv, "FULL_OPENCV", 2, 8, false},
    {Lens::kSimpleRadialFisheye, "SIMPLE_RADIAL_FISHEYE", 1, 1, true},
    {Lens::kRadialFisheye, "RADIAL_FISHEYE", 1, 2, true},
    {Lens::kThinPrismFisheye, "THIN_PRISM_FISHEYE", 2, 8, true},
}};

// The position in kLenses.
constexpr int IndexOf(Lens lens) {
  int index = 0;
  while (kLenses[index].lens != lens) ++index;
  return index;
}

struct ColmapModel {
  static constexpr std::int64_t kNoPoint = -1;

  struct Camera {
    std::uint32_t id;
    Lens lens;
    std::uint64_t width;
    std::uint64_t height;
    std::vector<double> parameters;
  };

  // From the world to the camera, which looks along +z.
  struct Pose {
    std::array<double, 4> rotation;  // A quaternion, w first.
    Vector3 translation;
  };

  struct Keypoint {
    Pixel pixel;
    std::int64_t point_id;
  };

  struct Image {
    std::uint32_t id;
    Pose pose;
    std::uint32_t camera_id;
    std::string name;
    std::vector<Keypoint> keypoints;
  };

  struct TrackElement {
    std::uint32_t image_id;
    std::uint32_t keypoint;
  };

  struct Point {
    std::int64_t id;
    Vector3 position;
    std::array<std::uint8_t, 3> color;
    double error;  // The mean length of its residuals.
    std::vector<TrackElement> track;
  };

  // COLMAP 3.12 and later take poses from frames. Here a rig has one camera,
  // so a frame is one image and has its pose.
  struct Rig {
    std::uint32_t id;
    std::uint32_t camera_id;
  };
  struct Frame {
    std::uint32_t id;
    std::uint32_t rig_id;
    std::uint32_t camera_id;
    std::uint32_t image_id;
  };

  bool is_binary = true;
  std::vector<Camera> cameras;
  std::vector<Image> images;
  std::vector<Point> points;
  std::vector<Rig> rigs;
  std::vector<Frame> frames;
};

// The scene with SIMPLE_RADIAL cameras, which drop k2: one per image, or with
// `share_camera` one for all, to whose focal length the pixels are scaled.
ColmapModel ToColmapModel(const BalScene& scene, bool share_camera);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COLMAP_MODEL_H_
