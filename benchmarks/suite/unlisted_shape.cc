#include "suite/unlisted_shape.h"

#include <algorithm>

#include "bundle_adjuster/bal_error.h"
#include "bundle_adjuster/error_type.h"

namespace ceres_gpu::examples {
namespace {

constexpr int kCameraSize = 7;
constexpr int kPointSize = 3 + kRedundantPerUnlistedPoint;

struct UnlistedError {
  template <typename T>
  bool operator()(const T* camera, const T* point, T* residuals) const {
    T bal_camera[BalScene::kCameraSize];
    for (int k = 0; k < BalScene::kCameraSize; ++k)
      bal_camera[k] = k < kCameraSize ? camera[k] : static_cast<T>(0.0);
    const T position[] = {point[0] + point[3], point[1] + point[4], point[2]};
    return BalAngleAxisError{observed}(bal_camera, position, residuals);
  }

  Pixel observed;
};

// Cuts each block short, or pads it with zeros.
void ResizeBlocks(int from, int to, std::vector<double>* values) {
  std::vector<double> resized(values->size() / from * to);
  for (std::size_t i = 0; i < values->size() / from; ++i)
    std::copy_n(&(*values)[i * from], std::min(from, to), &resized[i * to]);
  *values = std::move(resized);
}

}  // namespace

void AddInUnlistedShape(BalScene* scene, Adjustment* adjustment) {
  using Role = Adjustment::Role;
  ResizeBlocks(BalScene::kCameraSize, kCameraSize, &scene->cameras);
  ResizeBlocks(3, kPointSize, &scene->points);
  adjustment->AddErrors(
      MakeErrorType<UnlistedError, kCameraSize, kPointSize>(), scene->pixels,
      {{adjustment->AddBlocks(Role::kCamera, scene->cameras, kCameraSize),
        scene->camera_indices},
       {adjustment->AddBlocks(Role::kPoint, scene->points, kPointSize),
        scene->point_indices}});
}

}  // namespace ceres_gpu::examples
