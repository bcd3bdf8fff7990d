// The reprojection error of COLMAP's cameras, as an ordinary functor of a unit
// quaternion, a translation, a point and a camera's parameters.
//
// With (x, y) = (P.x, P.y) / P.z, a fisheye first shrinks (x, y) from length r
// to atan(r). Then, with r^2 = x^2 + y^2,
//
//   x' = x radial(r^2) + 2 p1 x y + p2 (r^2 + 2 x^2) + sx r^2,
//   y' = y radial(r^2) + 2 p2 x y + p1 (r^2 + 2 y^2) + sy r^2,
//
// with the terms that the lens has, and the pixel is (fx x' + cx, fy y' + cy).

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COLMAP_ERROR_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COLMAP_ERROR_H_

#include "bundle_adjuster/colmap_model.h"
#include "ceres_gpu/autodiff_cost_function.h"

namespace ceres_gpu::examples {

template <Lens kLens>
struct ColmapError {
  static constexpr int kNumParameters =
      kLenses[IndexOf(kLens)].num_parameters();
  static constexpr int kNumFocal = kLenses[IndexOf(kLens)].num_focal_lengths;
  static constexpr int kNumTerms = kLenses[IndexOf(kLens)].num_distortion_terms;
  static constexpr bool kIsFisheye = kLenses[IndexOf(kLens)].is_fisheye;

  template <typename T>
  __attribute__((flatten)) CERES_GPU_HOST_DEVICE bool operator()(
      const T* rotation, const T* translation, const T* point, const T* camera,
      T* residuals) const {
    T p[3];
    ceres::UnitQuaternionRotatePoint(rotation, point, p);
    const T depth = p[2] + translation[2];
    T x = (p[0] + translation[0]) / depth;
    T y = (p[1] + translation[1]) / depth;
    if constexpr (kIsFisheye) Shrink(x, y);
    if constexpr (kNumTerms > 0) Distort(camera + kNumFocal + 2, x, y);
    residuals[0] = camera[0] * x + camera[kNumFocal] - observed.x;
    residuals[1] =
        camera[kNumFocal - 1] * y + camera[kNumFocal + 1] - observed.y;
    return true;
  }

  template <typename T>
  CERES_GPU_HOST_DEVICE static void Shrink(T& x, T& y) {
    // Below this r^2, atan(r) / r rounds to 1.
    constexpr double kOnAxis = 1e-16;
    const T r2 = x * x + y * y;
    if (r2 < kOnAxis) return;
    const T r = ceres::sqrt(r2);
    const T scale = ceres::atan(r) / r;
    x *= scale;
    y *= scale;
  }

  template <typename T>
  CERES_GPU_HOST_DEVICE static void Distort(const T* d, T& x, T& y) {
    const T r2 = x * x + y * y;
    const T radial = Radial(d, r2);
    T new_x = x * radial;
    T new_y = y * radial;
    if constexpr (kNumTerms >= 4 && kLens != Lens::kOpenCvFisheye) {
      const T twice_xy = 2.0 * x * y;
      new_x += d[2] * twice_xy + d[3] * (r2 + 2.0 * x * x);
      new_y += d[3] * twice_xy + d[2] * (r2 + 2.0 * y * y);
    }
    if constexpr (kLens == Lens::kThinPrismFisheye) {
      new_x += d[6] * r2;
      new_y += d[7] * r2;
    }
    x = new_x;
    y = new_y;
  }

  template <typename T>
  CERES_GPU_HOST_DEVICE static T Radial(const T* d, const T& r2) {
    if constexpr (kNumTerms == 1) {
      return 1.0 + r2 * d[0];
    } else if constexpr (kLens == Lens::kOpenCvFisheye) {
      return 1.0 + r2 * (d[0] + r2 * (d[1] + r2 * (d[2] + r2 * d[3])));
    } else if constexpr (kLens == Lens::kThinPrismFisheye) {
      return 1.0 + r2 * (d[0] + r2 * (d[1] + r2 * (d[4] + r2 * d[5])));
    } else if constexpr (kLens == Lens::kFullOpenCv) {
      return (1.0 + r2 * (d[0] + r2 * (d[1] + r2 * d[4]))) /
             (1.0 + r2 * (d[5] + r2 * (d[6] + r2 * d[7])));
    } else {
      return 1.0 + r2 * (d[0] + r2 * d[1]);
    }
  }

  Pixel observed;
};

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COLMAP_ERROR_H_
