#include "bundle_adjuster/colmap_model.h"

#include "ceres/rotation.h"

namespace ceres_gpu::examples {

ColmapModel ToColmapModel(const BalScene& scene, bool share_camera) {
  constexpr std::uint64_t kImageSize = 4000;
  constexpr double kCenter = kImageSize / 2.0;
  // BAL's cameras look along -z with y up, which is half a turn about x.
  constexpr double kHalfTurn[] = {0, 1, 0, 0};
  ColmapModel model;
  for (std::uint32_t i = 0; i < scene.num_cameras(); ++i) {
    const double* camera = scene.camera(i);
    const double* t = camera + BalScene::kTranslation;
    const double* lens = camera + BalScene::kFocalLength;
    if (i == 0 || !share_camera) {
      model.cameras.push_back({i + 1,
                               Lens::kSimpleRadial,
                               kImageSize,
                               kImageSize,
                               {lens[0], kCenter, kCenter, lens[1]}});
    }
    double rotation[4];
    ceres::AngleAxisToQuaternion(camera, rotation);
    ColmapModel::Pose pose = {{}, {t[0], -t[1], -t[2]}};
    ceres::QuaternionProduct(kHalfTurn, rotation, pose.rotation.data());
    model.images.push_back({i + 1,
                            pose,
                            model.cameras.back().id,
                            std::to_string(i + 1) + ".jpg",
                            {}});
  }
  for (std::int64_t i = 0; i < scene.num_points(); ++i) {
    const double* p = &scene.points[3 * i];
    model.points.push_back({i + 1, {p[0], p[1], p[2]}, {255, 255, 255}, 0, {}});
  }
  for (std::int64_t i = 0; i < scene.num_observations(); ++i) {
    ColmapModel::Image& image = model.images[scene.camera_indices[i]];
    ColmapModel::Point& point = model.points[scene.point_indices[i]];
    const double zoom =
        model.cameras[image.camera_id - 1].parameters[0] /
        scene.camera(scene.camera_indices[i])[BalScene::kFocalLength];
    point.track.push_back(
        {image.id, static_cast<std::uint32_t>(image.keypoints.size())});
    image.keypoints.push_back({{kCenter + zoom * scene.pixels[i].x,
                                kCenter - zoom * scene.pixels[i].y},
                               point.id});
  }
  return model;
}

}  // namespace ceres_gpu::examples
