// Functors with the block shapes that real applications send.

#ifndef CERES_GPU_TESTS_PARITY_CAMERA_MODELS_H_
#define CERES_GPU_TESTS_PARITY_CAMERA_MODELS_H_

#include "ceres_gpu/autodiff_cost_function.h"

namespace ceres_gpu::test {

// A functor whose residuals are a prediction less these values.
struct Observation {
  double observed[3] = {};
};

// The intrinsics are a focal length, a principal point and a radial term.
template <typename T>
CERES_GPU_HOST_DEVICE bool Project(const T* k, const T* p,
                                   const double* observed, T* r) {
  const T x = p[0] / p[2], y = p[1] / p[2];
  const T scale = k[0] * (1.0 + k[3] * (x * x + y * y));
  r[0] = scale * x + k[1] - observed[0];
  r[1] = scale * y + k[2] - observed[1];
  return true;
}

template <typename T>
CERES_GPU_HOST_DEVICE void MoveByQuaternion(const T* q, const T* t, const T* x,
                                            T* p) {
  ceres::UnitQuaternionRotatePoint(q, x, p);
  p[0] += t[0], p[1] += t[1], p[2] += t[2];
}

template <typename T>
CERES_GPU_HOST_DEVICE void MoveByAngleAxis(const T* pose, const T* x, T* p) {
  ceres::AngleAxisRotatePoint(pose, x, p);
  p[0] += pose[3], p[1] += pose[4], p[2] += pose[5];
}

// COLMAP 3.
struct SplitPose : Observation {
  using Evaluator = AutoDiff<SplitPose, 2, 4, 3, 3, 4>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* q, const T* t, const T* x,
                                        const T* k, T* r) const {
    T p[3];
    MoveByQuaternion(q, t, x, p);
    return Project(k, p, observed, r);
  }
};

struct SplitRig : Observation {
  using Evaluator = AutoDiff<SplitRig, 2, 4, 3, 4, 3, 3, 4>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* q, const T* t, const T* rig_q,
                                        const T* rig_t, const T* x, const T* k,
                                        T* r) const {
    T in_rig[3];
    MoveByQuaternion(rig_q, rig_t, x, in_rig);
    return SplitPose{*this}(q, t, in_rig, k, r);
  }
};

// A camera that stays at the origin, with derivatives by hand.
struct ConstantPose : Observation {
  using Evaluator = Analytic<ConstantPose, 2, 3, 4>;
  CERES_GPU_HOST_DEVICE bool Evaluate(const double* const* parameters,
                                      double* r, double** J) const {
    const double *p = parameters[0], *k = parameters[1];
    const double xy[] = {p[0] / p[2], p[1] / p[2]};
    const double r2 = xy[0] * xy[0] + xy[1] * xy[1];
    const double radial = 1 + k[3] * r2;
    for (int i = 0; i < 2; ++i) {
      if (J && J[0]) {
        const double scale = k[0] / p[2], bend = 2 * k[3] * xy[i];
        J[0][3 * i + 0] = scale * ((i == 0) * radial + bend * xy[0]);
        J[0][3 * i + 1] = scale * ((i == 1) * radial + bend * xy[1]);
        J[0][3 * i + 2] = -scale * (radial * xy[i] + bend * r2);
      }
      if (J && J[1]) {
        J[1][4 * i + 0] = radial * xy[i];
        J[1][4 * i + 1] = i == 0;
        J[1][4 * i + 2] = i == 1;
        J[1][4 * i + 3] = k[0] * r2 * xy[i];
      }
    }
    return Project(k, p, observed, r);
  }
};

// COLMAP 4.
struct JoinedPose : Observation {
  using Evaluator = AutoDiff<JoinedPose, 2, 3, 7, 4>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* x, const T* pose, const T* k,
                                        T* r) const {
    return SplitPose{*this}(pose, pose + 4, x, k, r);
  }
};

struct JoinedRig : Observation {
  using Evaluator = AutoDiff<JoinedRig, 2, 3, 7, 7, 4>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* x, const T* pose, const T* rig,
                                        const T* k, T* r) const {
    return SplitRig{*this}(pose, pose + 4, rig, rig + 4, x, k, r);
  }
};

// On the last three values of a pose.
template <int kPoseSize>
struct PositionPrior : Observation {
  using Evaluator = AutoDiff<PositionPrior, 3, kPoseSize>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* pose, T* r) const {
    for (int i = 0; i < 3; ++i) {
      r[i] = 50.0 * pose[kPoseSize - 3 + i] - observed[i];
    }
    return true;
  }
};

// GLOMAP: the direction from a camera to a point, at an unknown scale.
struct ScaledDirection : Observation {
  using Evaluator = AutoDiff<ScaledDirection, 3, 3, 3, 1>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* centre, const T* x,
                                        const T* scale, T* r) const {
    for (int i = 0; i < 3; ++i) {
      r[i] = 100.0 * *scale * (x[i] - centre[i]) - observed[i];
    }
    return true;
  }
};

// OpenMVG, AliceVision and Blender.
struct AngleAxisPose : Observation {
  using Evaluator = AutoDiff<AngleAxisPose, 2, 4, 6, 3>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* k, const T* pose, const T* x,
                                        T* r) const {
    T p[3];
    MoveByAngleAxis(pose, x, p);
    return Project(k, p, observed, r);
  }
};

struct AngleAxisRig : Observation {
  using Evaluator = AutoDiff<AngleAxisRig, 2, 4, 6, 6, 3>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* k, const T* rig, const T* pose,
                                        const T* x, T* r) const {
    T in_rig[3];
    MoveByAngleAxis(rig, x, in_rig);
    return AngleAxisPose{*this}(k, pose, in_rig, r);
  }
};

// Ties two poses together, with no point.
struct PosePair : Observation {
  using Evaluator = AutoDiff<PosePair, 2, 4, 6, 6>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* k, const T* first,
                                        const T* second, T* r) const {
    const T ahead[] = {T(0.5), T(-0.5), T(6.0)};
    return AngleAxisRig{*this}(k, first, second, ahead, r);
  }
};

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_PARITY_CAMERA_MODELS_H_
