// A functor that serves Ceres's automatic differentiation and ceres_gpu's.

#ifndef LEVELS_REPROJECTION_H_
#define LEVELS_REPROJECTION_H_

#include "ceres_gpu/autodiff_cost_function.h"

// A pose is an angle-axis rotation and a translation.
struct Reprojection {
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* pose, const T* point,
                                        T* residuals) const {
    T p[3];
    ceres::AngleAxisRotatePoint(pose, point, p);
    residuals[0] = (p[0] + pose[3]) / (p[2] + pose[5]) - x;
    residuals[1] = (p[1] + pose[4]) / (p[2] + pose[5]) - y;
    return true;
  }

  double x, y;
};

#endif  // LEVELS_REPROJECTION_H_
