#include <algorithm>

#include "bundle_adjuster/bal_error.h"
#include "bundle_adjuster/bal_file.h"
#include "bundle_adjuster/error_type.h"
#include "bundle_adjuster/reconstruction.h"
#include "ceres/product_manifold.h"
#include "common/output_files.h"

namespace ceres_gpu::examples {
namespace {

constexpr int kQuaternionCameraSize = BalScene::kCameraSize + 1;
// The values of a camera that follow its rotation.
constexpr int kTailSize = BalScene::kCameraSize - 3;

class BalReconstruction final : public Reconstruction {
 public:
  BalReconstruction(BalScene scene, const BalSettings& settings)
      : scene_(std::move(scene)), settings_(settings) {}

  SceneSize size() const override {
    return {scene_.num_cameras(), scene_.num_points(),
            scene_.num_observations()};
  }

  PointCloud Cloud() const override {
    PointCloud cloud;
    for (std::int64_t i = 0; i < scene_.num_cameras(); ++i)
      cloud.camera_centers.push_back(CameraCenter(scene_.camera(i)));
    cloud.points.resize(scene_.num_points());
    for (std::size_t i = 0; i < cloud.points.size(); ++i)
      std::copy_n(&scene_.points[3 * i], 3, cloud.points[i].begin());
    return cloud;
  }

  std::string AddTo(Adjustment* adjustment) override {
    normalization_ = Normalization(scene_, settings_.num_threads);
    Transform(normalization_, &scene_);
    Perturb(settings_.perturbation, settings_.num_threads, &scene_);

    const auto cameras =
        settings_.use_quaternions
            ? AddQuaternionCameras(adjustment)
            : adjustment->AddBlocks(Adjustment::Role::kCamera, scene_.cameras,
                                    BalScene::kCameraSize);
    const auto points =
        adjustment->AddBlocks(Adjustment::Role::kPoint, scene_.points, 3);
    adjustment->AddErrors(
        settings_.use_quaternions
            ? MakeErrorType<BalQuaternionError, kQuaternionCameraSize, 3>()
            : MakeErrorType<BalAngleAxisError, BalScene::kCameraSize, 3>(),
        scene_.pixels,
        {{cameras, scene_.camera_indices}, {points, scene_.point_indices}});
    return "";
  }

  void Update() override {
    if (!settings_.use_quaternions) return;
    for (std::int64_t i = 0; i < scene_.num_cameras(); ++i) {
      const double* camera = &quaternion_cameras_[kQuaternionCameraSize * i];
      ceres::QuaternionToAngleAxis(camera, scene_.camera(i));
      std::copy_n(camera + 4, kTailSize, scene_.camera(i) + 3);
    }
  }

  void CheckWritable(const std::string& path) const override {
    examples::CheckWritable(path);
  }

  void Write(const std::string& path) override {
    Transform(normalization_.Inverse(), &scene_);
    WriteBalFile(scene_, path, settings_.num_threads);
  }

 private:
  Adjustment::BlocksId AddQuaternionCameras(Adjustment* adjustment) {
    using CameraManifold =
        ceres::ProductManifold<ceres::QuaternionManifold,
                               ceres::EuclideanManifold<kTailSize>>;
    quaternion_cameras_.resize(kQuaternionCameraSize * scene_.num_cameras());
    for (std::int64_t i = 0; i < scene_.num_cameras(); ++i) {
      double* camera = &quaternion_cameras_[kQuaternionCameraSize * i];
      ceres::AngleAxisToQuaternion(scene_.camera(i), camera);
      std::copy_n(scene_.camera(i) + 3, kTailSize, camera + 4);
    }
    return adjustment->AddBlocks(
        Adjustment::Role::kCamera, quaternion_cameras_, kQuaternionCameraSize,
        settings_.use_manifolds ? std::make_unique<CameraManifold>() : nullptr);
  }

  BalScene scene_;
  BalSettings settings_;
  Similarity normalization_;
  std::vector<double> quaternion_cameras_;
};

}  // namespace

std::unique_ptr<Reconstruction> MakeBalReconstruction(
    BalScene scene, const BalSettings& settings) {
  return std::make_unique<BalReconstruction>(std::move(scene), settings);
}

}  // namespace ceres_gpu::examples
