// The functions of ceres/rotation.h for Dual, on the host and on the device.
//
// They overload Ceres's own, with its conventions: a quaternion is (w, x, y,
// z), and a matrix behind a plain pointer is column-major where an angle-axis
// vector is involved or a quaternion is the result, and row-major otherwise.
// Include this header before the functor that calls them.
//
// Each has an unused leading template parameter, so that a call which names the
// scalar type, as in AngleAxisRotatePoint<T>(...), comes here too.

#ifndef CERES_GPU_ROTATION_H_
#define CERES_GPU_ROTATION_H_

#include <cfloat>
#include <cmath>

#include "ceres/rotation.h"
#include "ceres_gpu/dual.h"
#include "ceres_gpu/dual_math.h"

namespace ceres_gpu::autodiff {

// What ceres::MatrixAdapter is, but callable on the device.
template <typename T, int kRowStride, int kColumnStride>
struct StridedMatrix {
  CERES_GPU_INLINE explicit StridedMatrix(T* values) : pointer_(values) {}
  CERES_GPU_INLINE T& operator()(int row, int column) const {
    return pointer_[row * kRowStride + column * kColumnStride];
  }
  T* pointer_;
};

// cos(t / 2) and sin(t / 2) / t for the angle t = |w|: the quaternion of the
// angle-axis vector w is (cosine, scale w). Both are smooth functions of t^2,
// so the branch for small angles is taken on values and not on derivatives.
template <int N>
struct HalfAngle {
  CERES_GPU_INLINE explicit HalfAngle(const Dual<N>* w) {
    const Dual<N> t2 = norm(w[0]) + norm(w[1]) + norm(w[2]);
    double c = 1.0;
    double k = 0.5;
    double k_slope = -1.0 / 48.0;
    if (t2.a > DBL_EPSILON) {
      const double t = ::sqrt(t2.a);
      const double inverse = 1.0 / t;
#ifdef __CUDA_ARCH__
      // Unlike sincos, this has no slow path that needs a stack.
      ::sincospi(0.5 * M_1_PI * t, &k, &c);
#else
      k = ::sin(0.5 * t);
      c = ::cos(0.5 * t);
#endif
      k *= inverse;
      k_slope = (0.25 * c - 0.5 * k) * inverse * inverse;
    }
    cosine = Dual<N>::Chain(c, -0.25 * k, t2);
    scale = Dual<N>::Chain(k, k_slope, t2);
  }

  Dual<N> cosine;
  Dual<N> scale;
};

// Turns the rows of R about a coordinate axis: R <- Rotation(axis, angle) R.
template <int kAxis, int N, typename Matrix>
CERES_GPU_INLINE void TurnAboutAxis(const Dual<N>& angle, const Matrix& R) {
  const Dual<N> c = cos(angle);
  const Dual<N> s = sin(angle);
  constexpr int kFirst = (kAxis + 1) % 3;
  constexpr int kSecond = (kAxis + 2) % 3;
  const auto turn = [&](int column) {
    const Dual<N> first = R(kFirst, column);
    R(kFirst, column) = c * first - s * R(kSecond, column);
    R(kSecond, column) = s * first + c * R(kSecond, column);
  };
  turn(0), turn(1), turn(2);
}

// R = the rotation by three angles in turn, about the fixed axes I, J and K.
template <int I, int J, int K, int N, typename Matrix>
CERES_GPU_INLINE void ComposeTurns(const Dual<N>& first, const Dual<N>& second,
                                   const Dual<N>& third, const Matrix& R) {
  R(0, 0) = R(1, 1) = R(2, 2) = Dual<N>(1.0);
  R(0, 1) = R(0, 2) = R(1, 0) = R(1, 2) = R(2, 0) = R(2, 1) = Dual<N>();
  TurnAboutAxis<I>(first, R);
  TurnAboutAxis<J>(second, R);
  TurnAboutAxis<K>(third, R);
}

// R = scale |q|^2 times the rotation of q.
template <int N, typename Scale, typename Matrix>
CERES_GPU_INLINE void ScaledRotation(const Dual<N>* q, const Scale& scale,
                                     const Matrix& R) {
  const Dual<N> diagonal = norm(q[0]) - norm(q[1]) - norm(q[2]) - norm(q[3]);
  const Scale twice = 2.0 * scale;
  const auto fill = [&](int i, int j, int k) {
    R(i, i) = scale * (diagonal + 2.0 * norm(q[1 + i]));
    R(j, k) = twice * (q[1 + j] * q[1 + k] - q[0] * q[1 + i]);
    R(k, j) = twice * (q[1 + j] * q[1 + k] + q[0] * q[1 + i]);
  };
  fill(0, 1, 2), fill(1, 2, 0), fill(2, 0, 1);
}

// The quaternion of R, from the diagonal entry I, which is the largest.
template <int I, int N, typename Matrix>
CERES_GPU_INLINE void QuaternionFromDiagonal(const Matrix& R, Dual<N>* q) {
  constexpr int J = (I + 1) % 3;
  constexpr int K = (I + 2) % 3;
  q[1 + I] = 0.5 * sqrt(1.0 + R(I, I) - R(J, J) - R(K, K));
  const Dual<N> scale = 0.25 / q[1 + I];
  q[0] = scale * (R(K, J) - R(J, K));
  q[1 + J] = scale * (R(I, J) + R(J, I));
  q[1 + K] = scale * (R(I, K) + R(K, I));
}

}  // namespace ceres_gpu::autodiff

namespace ceres {

template <int N, int kRowStride, int kColumnStride>
struct MatrixAdapter<ceres_gpu::Dual<N>, kRowStride, kColumnStride>
    : ceres_gpu::autodiff::StridedMatrix<ceres_gpu::Dual<N>, kRowStride,
                                         kColumnStride> {
  using MatrixAdapter::StridedMatrix::StridedMatrix;
};

template <int N, int kRowStride, int kColumnStride>
struct MatrixAdapter<const ceres_gpu::Dual<N>, kRowStride, kColumnStride>
    : ceres_gpu::autodiff::StridedMatrix<const ceres_gpu::Dual<N>, kRowStride,
                                         kColumnStride> {
  using MatrixAdapter::StridedMatrix::StridedMatrix;
};

}  // namespace ceres

namespace ceres_gpu::autodiff {

using ceres::MatrixAdapter;

template <typename = void, int N>
CERES_GPU_INLINE auto ColumnMajorAdapter3x3(Dual<N>* R) {
  return MatrixAdapter<Dual<N>, 1, 3>(R);
}

template <typename = void, int N>
CERES_GPU_INLINE auto ColumnMajorAdapter3x3(const Dual<N>* R) {
  return MatrixAdapter<const Dual<N>, 1, 3>(R);
}

template <typename = void, int N>
CERES_GPU_INLINE auto RowMajorAdapter3x3(Dual<N>* R) {
  return MatrixAdapter<Dual<N>, 3, 1>(R);
}

template <typename = void, int N>
CERES_GPU_INLINE auto RowMajorAdapter3x3(const Dual<N>* R) {
  return MatrixAdapter<const Dual<N>, 3, 1>(R);
}

template <typename = void, int N>
CERES_GPU_INLINE Dual<N> DotProduct(const Dual<N>* x, const Dual<N>* y) {
  return x[0] * y[0] + x[1] * y[1] + x[2] * y[2];
}

template <typename = void, int N>
CERES_GPU_INLINE void CrossProduct(const Dual<N>* x, const Dual<N>* y,
                                   Dual<N>* result) {
  result[0] = x[1] * y[2] - x[2] * y[1];
  result[1] = x[2] * y[0] - x[0] * y[2];
  result[2] = x[0] * y[1] - x[1] * y[0];
}

// (p0, p) (q0, q) = (p0 q0 - p.q, p0 q + q0 p + p x q)
template <typename = void, int N>
CERES_GPU_INLINE void QuaternionProduct(const Dual<N>* p, const Dual<N>* q,
                                        Dual<N>* result) {
  CrossProduct(p + 1, q + 1, result + 1);
  result[0] = p[0] * q[0] - DotProduct(p + 1, q + 1);
  result[1] += p[0] * q[1] + q[0] * p[1];
  result[2] += p[0] * q[2] + q[0] * p[2];
  result[3] += p[0] * q[3] + q[0] * p[3];
}

// result = x + once (v x x) + twice v x (v x x), the form of every rotation.
template <int N, typename Twice>
CERES_GPU_INLINE void RotateAbout(const Dual<N>* v, const Dual<N>& once,
                                  const Twice& twice, const Dual<N>* x,
                                  Dual<N>* result) {
  Dual<N> vx[3];
  Dual<N> vvx[3];
  CrossProduct(v, x, vx);
  CrossProduct(v, vx, vvx);
  result[0] = x[0] + once * vx[0] + twice * vvx[0];
  result[1] = x[1] + once * vx[1] + twice * vvx[1];
  result[2] = x[2] + once * vx[2] + twice * vvx[2];
}

template <typename = void, int N>
CERES_GPU_INLINE void UnitQuaternionRotatePoint(const Dual<N>* q,
                                                const Dual<N>* point,
                                                Dual<N>* result) {
  RotateAbout(q + 1, 2.0 * q[0], 2.0, point, result);
}

template <typename = void, int N>
CERES_GPU_INLINE void QuaternionRotatePoint(const Dual<N>* q,
                                            const Dual<N>* point,
                                            Dual<N>* result) {
  const Dual<N> scale =
      2.0 / (norm(q[0]) + norm(q[1]) + norm(q[2]) + norm(q[3]));
  RotateAbout(q + 1, scale * q[0], scale, point, result);
}

template <typename = void, int N>
CERES_GPU_INLINE void AngleAxisRotatePoint(const Dual<N>* angle_axis,
                                           const Dual<N>* point,
                                           Dual<N>* result) {
  const HalfAngle<N> half(angle_axis);
  const Dual<N> twice = 2.0 * half.scale;
  RotateAbout(angle_axis, twice * half.cosine, twice * half.scale, point,
              result);
}

template <typename = void, int N>
CERES_GPU_INLINE void AngleAxisToQuaternion(const Dual<N>* angle_axis,
                                            Dual<N>* q) {
  const HalfAngle<N> half(angle_axis);
  q[0] = half.cosine;
  q[1] = half.scale * angle_axis[0];
  q[2] = half.scale * angle_axis[1];
  q[3] = half.scale * angle_axis[2];
}

// Of the rotations by t and t - 2 pi, gives the shorter.
template <typename = void, int N>
CERES_GPU_INLINE void QuaternionToAngleAxis(const Dual<N>* q,
                                            Dual<N>* angle_axis) {
  const Dual<N> sine2 = norm(q[1]) + norm(q[2]) + norm(q[3]);
  // A constant, but with the mask of the other branch, so that the masks fold.
  Dual<N> scale = Dual<N>::Chain(2.0, 0.0, sine2, 0.0, q[0]);
  if (sine2 > 0.0) {
    const Dual<N> sine = sqrt(sine2) * (q[0] < 0.0 ? -1.0 : 1.0);
    scale = 2.0 * atan2(sine, abs(q[0])) / abs(sine);
  }
  angle_axis[0] = scale * q[1];
  angle_axis[1] = scale * q[2];
  angle_axis[2] = scale * q[3];
}

template <typename = void, int kRowStride, int kColumnStride, int N>
CERES_GPU_INLINE void QuaternionToScaledRotation(
    const Dual<N>* q,
    const MatrixAdapter<Dual<N>, kRowStride, kColumnStride>& R) {
  ScaledRotation(q, 1.0, R);
}

template <typename = void, int N>
CERES_GPU_INLINE void QuaternionToScaledRotation(const Dual<N>* q, Dual<N>* R) {
  QuaternionToScaledRotation(q, RowMajorAdapter3x3(R));
}

template <typename = void, int kRowStride, int kColumnStride, int N>
CERES_GPU_INLINE void QuaternionToRotation(
    const Dual<N>* q,
    const MatrixAdapter<Dual<N>, kRowStride, kColumnStride>& R) {
  ScaledRotation(q, 1.0 / (norm(q[0]) + norm(q[1]) + norm(q[2]) + norm(q[3])),
                 R);
}

template <typename = void, int N>
CERES_GPU_INLINE void QuaternionToRotation(const Dual<N>* q, Dual<N>* R) {
  QuaternionToRotation(q, RowMajorAdapter3x3(R));
}

template <typename = void, int kRowStride, int kColumnStride, int N>
CERES_GPU_INLINE void AngleAxisToRotationMatrix(
    const Dual<N>* angle_axis,
    const MatrixAdapter<Dual<N>, kRowStride, kColumnStride>& R) {
  Dual<N> q[4];
  AngleAxisToQuaternion(angle_axis, q);
  ScaledRotation(q, 1.0, R);
}

template <typename = void, int N>
CERES_GPU_INLINE void AngleAxisToRotationMatrix(const Dual<N>* angle_axis,
                                                Dual<N>* R) {
  AngleAxisToRotationMatrix(angle_axis, ColumnMajorAdapter3x3(R));
}

// Divides by a large component of the quaternion (Shepperd's method).
template <typename = void, int kRowStride, int kColumnStride, int N>
CERES_GPU_INLINE void RotationMatrixToQuaternion(
    const MatrixAdapter<const Dual<N>, kRowStride, kColumnStride>& R,
    Dual<N>* q) {
  const Dual<N> trace = R(0, 0) + R(1, 1) + R(2, 2);
  if (trace >= 0.0) {
    q[0] = 0.5 * sqrt(1.0 + trace);
    const Dual<N> scale = 0.25 / q[0];
    q[1] = scale * (R(2, 1) - R(1, 2));
    q[2] = scale * (R(0, 2) - R(2, 0));
    q[3] = scale * (R(1, 0) - R(0, 1));
  } else if (R(2, 2) > R(0, 0) && R(2, 2) > R(1, 1)) {
    QuaternionFromDiagonal<2>(R, q);
  } else if (R(1, 1) > R(0, 0)) {
    QuaternionFromDiagonal<1>(R, q);
  } else {
    QuaternionFromDiagonal<0>(R, q);
  }
}

template <typename = void, int N>
CERES_GPU_INLINE void RotationMatrixToQuaternion(const Dual<N>* R, Dual<N>* q) {
  RotationMatrixToQuaternion(ColumnMajorAdapter3x3(R), q);
}

template <typename = void, int kRowStride, int kColumnStride, int N>
CERES_GPU_INLINE void RotationMatrixToAngleAxis(
    const MatrixAdapter<const Dual<N>, kRowStride, kColumnStride>& R,
    Dual<N>* angle_axis) {
  Dual<N> q[4];
  RotationMatrixToQuaternion(R, q);
  QuaternionToAngleAxis(q, angle_axis);
}

template <typename = void, int N>
CERES_GPU_INLINE void RotationMatrixToAngleAxis(const Dual<N>* R,
                                                Dual<N>* angle_axis) {
  RotationMatrixToAngleAxis(ColumnMajorAdapter3x3(R), angle_axis);
}

// Angles in degrees about x, then y, then z.
template <typename = void, int kRowStride, int kColumnStride, int N>
CERES_GPU_INLINE void EulerAnglesToRotationMatrix(
    const Dual<N>* degrees,
    const MatrixAdapter<Dual<N>, kRowStride, kColumnStride>& R) {
  constexpr double kRadians = M_PI / 180.0;
  ComposeTurns<0, 1, 2>(kRadians * degrees[0], kRadians * degrees[1],
                        kRadians * degrees[2], R);
}

// As in Ceres, the rows are contiguous whatever the stride.
template <typename = void, int N>
CERES_GPU_INLINE void EulerAnglesToRotationMatrix(const Dual<N>* degrees,
                                                  int /*row_stride*/,
                                                  Dual<N>* R) {
  EulerAnglesToRotationMatrix(degrees, RowMajorAdapter3x3(R));
}

// Angles in radians, in one of the Euler systems that Ceres has from 2.2 on. An
// intrinsic system is the extrinsic one with its angles in reverse order.
template <typename System, typename = void, int kRowStride, int kColumnStride,
          int N>
CERES_GPU_INLINE void EulerAnglesToRotation(
    const Dual<N>* angles,
    const MatrixAdapter<Dual<N>, kRowStride, kColumnStride>& R) {
  constexpr int kFirst = System::kIsIntrinsic ? 2 : 0;
  ComposeTurns<System::kAxes[0], System::kAxes[1],
               System::kAxes[System::kIsProperEuler ? 0 : 2]>(
      angles[kFirst], angles[1], angles[2 - kFirst], R);
}

template <typename System, typename = void, int N>
CERES_GPU_INLINE void EulerAnglesToRotation(const Dual<N>* angles, Dual<N>* R) {
  EulerAnglesToRotation<System>(angles, RowMajorAdapter3x3(R));
}

// The middle angle is in [0, pi] for a proper system and in [-pi/2, pi/2] for a
// Tait-Bryan one. In gimbal lock, one of the outer angles takes the whole turn.
template <typename System, typename = void, int kRowStride, int kColumnStride,
          int N>
CERES_GPU_INLINE void RotationMatrixToEulerAngles(
    const MatrixAdapter<const Dual<N>, kRowStride, kColumnStride>& R,
    Dual<N>* angles) {
  constexpr int I = System::kAxes[0];
  constexpr int J = System::kAxes[1];
  constexpr int K = System::kAxes[2];
  constexpr double kSign = System::kIsParityOdd ? -1.0 : 1.0;
  Dual<N>& first = angles[System::kIsIntrinsic ? 2 : 0];
  Dual<N>& last = angles[System::kIsIntrinsic ? 0 : 2];
  Dual<N> off_axis;
  if constexpr (System::kIsProperEuler) {
    off_axis = hypot(R(I, J), R(I, K));
    first = atan2(R(I, J), kSign * R(I, K));
    angles[1] = atan2(off_axis, R(I, I));
    last = atan2(R(J, I), -kSign * R(K, I));
  } else {
    off_axis = hypot(R(I, I), R(J, I));
    first = atan2(kSign * R(K, J), R(K, K));
    angles[1] = atan2(-kSign * R(K, I), off_axis);
    last = atan2(kSign * R(J, I), R(I, I));
  }
  if (off_axis == 0.0) {
    first = atan2(-kSign * R(J, K), R(J, J));
    last = Dual<N>();
  }
}

template <typename System, typename = void, int N>
CERES_GPU_INLINE void RotationMatrixToEulerAngles(const Dual<N>* R,
                                                  Dual<N>* angles) {
  RotationMatrixToEulerAngles<System>(RowMajorAdapter3x3(R), angles);
}

}  // namespace ceres_gpu::autodiff

namespace ceres {
using ceres_gpu::autodiff::AngleAxisRotatePoint;
using ceres_gpu::autodiff::AngleAxisToQuaternion;
using ceres_gpu::autodiff::AngleAxisToRotationMatrix;
using ceres_gpu::autodiff::ColumnMajorAdapter3x3;
using ceres_gpu::autodiff::CrossProduct;
using ceres_gpu::autodiff::DotProduct;
using ceres_gpu::autodiff::EulerAnglesToRotation;
using ceres_gpu::autodiff::EulerAnglesToRotationMatrix;
using ceres_gpu::autodiff::QuaternionProduct;
using ceres_gpu::autodiff::QuaternionRotatePoint;
using ceres_gpu::autodiff::QuaternionToAngleAxis;
using ceres_gpu::autodiff::QuaternionToRotation;
using ceres_gpu::autodiff::QuaternionToScaledRotation;
using ceres_gpu::autodiff::RotationMatrixToAngleAxis;
using ceres_gpu::autodiff::RotationMatrixToEulerAngles;
using ceres_gpu::autodiff::RotationMatrixToQuaternion;
using ceres_gpu::autodiff::RowMajorAdapter3x3;
using ceres_gpu::autodiff::UnitQuaternionRotatePoint;
}  // namespace ceres

#endif  // CERES_GPU_ROTATION_H_
