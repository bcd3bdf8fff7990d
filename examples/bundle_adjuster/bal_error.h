// The reprojection error of bal_scene.h's camera, as an ordinary functor.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_BAL_ERROR_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_BAL_ERROR_H_

#include "bundle_adjuster/geometry.h"
#include "ceres_gpu/autodiff_cost_function.h"

namespace ceres_gpu::examples {

// The camera starts with an angle-axis vector if kRotationSize is 3, and with a
// quaternion of any length if it is 4.
template <int kRotationSize>
struct BalError {
  // Left to itself, GCC inlines little of ceres::Jet, and takes half as long
  // again.
  template <typename T>
  __attribute__((flatten)) CERES_GPU_HOST_DEVICE bool operator()(
      const T* camera, const T* point, T* residuals) const {
    T p[3];
    if constexpr (kRotationSize == 3) {
      ceres::AngleAxisRotatePoint(camera, point, p);
    } else {
      ceres::QuaternionRotatePoint(camera, point, p);
    }
    const T* translation = camera + kRotationSize;
    const T* lens = translation + 3;
    const T depth = -(p[2] + translation[2]);
    const T x = (p[0] + translation[0]) / depth;
    const T y = (p[1] + translation[1]) / depth;
    const T r2 = x * x + y * y;
    const T scale = lens[0] * (1.0 + r2 * (lens[1] + lens[2] * r2));
    residuals[0] = scale * x - observed.x;
    residuals[1] = scale * y - observed.y;
    return true;
  }

  Pixel observed;
};

using BalAngleAxisError = BalError<3>;
using BalQuaternionError = BalError<4>;

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_BAL_ERROR_H_
