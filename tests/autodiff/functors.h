// Functors that between them call everything that Dual offers. Each compiles
// with ceres::Jet too, which is the oracle.

#ifndef CERES_GPU_TESTS_AUTODIFF_FUNCTORS_H_
#define CERES_GPU_TESTS_AUTODIFF_FUNCTORS_H_

#include "Eigen/Geometry"
#include "ceres/version.h"
#include "ceres_gpu/autodiff.h"

namespace ceres_gpu::test {

// Stores its arguments one after the other.
template <typename T, typename... Values>
CERES_GPU_HOST_DEVICE bool Store(T* residuals, const Values&... values) {
  ((*residuals++ = static_cast<T>(values)), ...);
  return true;
}

struct Arithmetic {
  using Evaluator = AutoDiff<Arithmetic, 16, 1, 1>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* a, const T* b, T* r) const {
    const T &x = *a, &y = *b;
    T z = x;
    z += y, z *= z, z -= x, z /= y, z += 2.0, z *= 3.0, z -= 5.0, z /= 7.0;
    return Store(r, +x, -x, x + y, x - y, x * y, x / y, x + 2.0, 2.0 + x,
                 x - 2.0, 2.0 - x, x * 3.0, 3.0 * x, x / 3.0, 3.0 / x, z, T());
  }
};

struct UnaryFunctions {
  using Evaluator = AutoDiff<UnaryFunctions, 29, 1>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* a, T* r) const {
    const T& x = *a;
    return Store(r, ceres::abs(x), ceres::sqrt(x), ceres::cbrt(x),
                 ceres::exp(x), ceres::exp2(x), ceres::expm1(x), ceres::log(x),
                 ceres::log2(x), ceres::log10(x), ceres::log1p(x),
                 ceres::sin(x), ceres::cos(x), ceres::tan(x), ceres::asin(x),
                 ceres::acos(x), ceres::atan(x), ceres::sinh(x), ceres::cosh(x),
                 ceres::tanh(x), ceres::erf(x), ceres::erfc(x), ceres::floor(x),
                 ceres::ceil(x), ceres::norm(x), ceres::BesselJ0(x),
                 ceres::BesselJ1(x), ceres::BesselJn(0, x),
                 ceres::BesselJn(3, x), sqrt(x * x + 1.0));
  }
};

struct BinaryFunctions {
  using Evaluator = AutoDiff<BinaryFunctions, 16, 2>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* a, T* r) const {
    const T &x = a[0], &y = a[1];
    return Store(r, ceres::atan2(x, y), ceres::hypot(x, y),
                 ceres::hypot(x, y, x * y), ceres::fma(x, y, x),
                 ceres::copysign(x, y), ceres::fmax(x, y), ceres::fmin(x, y),
                 ceres::fmax(x, 0.5), ceres::fmin(0.5, y), ceres::fdim(x, y),
                 ceres::pow(x, y), ceres::pow(x, 2), ceres::pow(x, 3.0),
                 ceres::pow(x, static_cast<T>(3.0)), ceres::pow(1.5, y),
                 ceres::pow(0.0, y));
  }
};

struct Predicates {
  using Evaluator = AutoDiff<Predicates, 20, 2>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* a, T* r) const {
    const T &x = a[0], &y = a[1];
    return Store(r, (x < y), x <= y, (x > y), x >= y, x == y, x != y, (x < 0),
                 0.5 >= y, ceres::isless(x, y), ceres::islessequal(x, y),
                 ceres::isgreater(x, 0.5), ceres::isgreaterequal(0.5, y),
                 ceres::islessgreater(x, y), ceres::isunordered(x, y),
                 ceres::isfinite(x), ceres::isinf(x), ceres::isnan(x),
                 ceres::isnormal(x), ceres::signbit(x), ceres::fpclassify(x));
  }
};

struct AngleAxisRotations {
  using Evaluator = AutoDiff<AngleAxisRotations, 29, 3, 3>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* w, const T* x, T* r) const {
    ceres::AngleAxisRotatePoint<T>(w, x, r);
    ceres::AngleAxisToQuaternion(w, r + 3);
    ceres::AngleAxisToRotationMatrix(w, r + 7);
    ceres::EulerAnglesToRotationMatrix(w, 3, r + 16);
    ceres::CrossProduct(w, x, r + 25);
    r[28] = ceres::DotProduct(w, x);
    return true;
  }
};

struct QuaternionRotations {
  using Evaluator = AutoDiff<QuaternionRotations, 31, 4, 4>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* q, const T* x, T* r) const {
    ceres::QuaternionRotatePoint(q, x, r);
    ceres::UnitQuaternionRotatePoint(q, x, r + 3);
    ceres::QuaternionProduct(q, x, r + 6);
    ceres::QuaternionToAngleAxis(q, r + 10);
    ceres::QuaternionToScaledRotation(q, r + 13);
    ceres::QuaternionToRotation(q, ceres::ColumnMajorAdapter3x3(r + 22));
    return true;
  }
};

struct MatrixRotations {
  using Evaluator = AutoDiff<MatrixRotations, 7, 4>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* q, T* r) const {
    T matrix[9];
    ceres::QuaternionToRotation(q, matrix);
    ceres::RotationMatrixToQuaternion(matrix, r);
    ceres::RotationMatrixToAngleAxis(matrix, r + 4);
    return true;
  }
};

#if CERES_VERSION_MAJOR > 2 || CERES_VERSION_MINOR >= 2
struct EulerRotations {
  using Evaluator = AutoDiff<EulerRotations, 48, 3>;
  template <typename System, typename T>
  CERES_GPU_HOST_DEVICE static void ThereAndBack(const T* angles, T* r) {
    ceres::EulerAnglesToRotation<System>(angles, r);
    ceres::RotationMatrixToEulerAngles<System>(r, r + 9);
  }
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* angles, T* r) const {
    ThereAndBack<ceres::ExtrinsicYZX>(angles, r);
    ThereAndBack<ceres::IntrinsicXYZ>(angles, r + 12);
    ThereAndBack<ceres::IntrinsicZXZ>(angles, r + 24);
    ThereAndBack<ceres::ExtrinsicXZX>(angles, r + 36);
    return true;
  }
};
#define CERES_GPU_EULER_FUNCTOR(X) X(EulerRotations)
#else
#define CERES_GPU_EULER_FUNCTOR(X)
#endif

// BAL's camera, with the loops that keep the masks from folding.
struct BalReprojection {
  using Evaluator = AutoDiff<BalReprojection, 2, 9, 3>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* camera, const T* point,
                                        T* r) const {
    T p[3];
    ceres::AngleAxisRotatePoint(camera, point, p);
    for (int i = 0; i < 3; ++i) p[i] += camera[3 + i];
    const T r2 = (p[0] * p[0] + p[1] * p[1]) / (p[2] * p[2]);
    const T scale = camera[6] * (1.0 + r2 * (camera[7] + camera[8] * r2));
    for (int i = 0; i < 2; ++i) r[i] = -scale * p[i] / p[2] - observed[i];
    return true;
  }
  double observed[2] = {0.25, -0.5};
};

// COLMAP's camera in a rig, through Eigen's quaternions and maps.
struct RigReprojection {
  using Evaluator = AutoDiff<RigReprojection, 2, 4, 3, 4, 3, 3, 4>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* camera_q, const T* camera_t,
                                        const T* rig_q, const T* rig_t,
                                        const T* point, const T* k,
                                        T* r) const {
    using Rotation = Eigen::Map<const Eigen::Quaternion<T>>;
    using Vector = Eigen::Map<const Eigen::Matrix<T, 3, 1>>;
    const Eigen::Matrix<T, 3, 1> p =
        Rotation(camera_q) * (Rotation(rig_q) * Vector(point) + Vector(rig_t)) +
        Vector(camera_t);
    const Eigen::Matrix<T, 2, 1> xy = p.template head<2>() / p.z();
    Eigen::Map<Eigen::Matrix<T, 2, 1>> residuals(r);
    residuals = k[0] * (1.0 + k[3] * xy.squaredNorm()) * xy +
                Eigen::Map<const Eigen::Matrix<T, 2, 1>>(k + 1) - observed;
    return true;
  }
  Eigen::Vector2d observed = {0.25, -0.5};
};

// Eigen's normalisation, matrix products and casts.
struct WeightedPoseError {
  using Evaluator = AutoDiff<WeightedPoseError, 3, 4, 3>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* q, const T* t, T* r) const {
    const Eigen::Quaternion<T> rotation = Eigen::Quaternion<T>(q).normalized();
    const Eigen::Matrix<T, 3, 1> turned =
        rotation.conjugate().toRotationMatrix() * Eigen::Matrix<T, 3, 1>(t);
    Eigen::Map<Eigen::Matrix<T, 3, 1>> residuals(r);
    residuals = weights.cast<T>() * turned * turned.norm() +
                (rotation * rotation).vec();
    return true;
  }
  Eigen::Matrix3d weights = Eigen::Matrix3d::Constant(0.5);
};

// More variables than a mask has bits, and a loop of unknown length.
struct WidePolynomial {
  using Evaluator = AutoDiff<WidePolynomial, 2, 66, 1>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* c, const T* x, T* r) const {
    r[0] = static_cast<T>(0.0);
    for (int i = 0; i < degree; ++i) r[0] = r[0] * *x + c[i];
    r[1] = c[65] * c[2];
    return true;
  }
  int degree = 66;
};

// Fails below zero, and leaves a residual unwritten above a half.
struct Unreliable {
  using Evaluator = AutoDiff<Unreliable, 2, 1>;
  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* x, T* r) const {
    r[0] = *x;
    if (*x <= 0.5) r[1] = *x * *x;
    return *x >= 0.0;
  }
};

// Its call operator is the oracle for its Evaluate.
struct AnalyticProduct {
  using Evaluator = Analytic<AnalyticProduct, 1, 1, 2>;
  template <typename T>
  bool operator()(const T* x, const T* y, T* r) const {
    r[0] = x[0] * y[0] - y[1];
    return true;
  }
  CERES_GPU_HOST_DEVICE bool Evaluate(const double* const* p, double* r,
                                      double** jacobians) const {
    r[0] = p[0][0] * p[1][0] - p[1][1];
    if (jacobians && jacobians[0]) Store(jacobians[0], p[1][0]);
    if (jacobians && jacobians[1]) Store(jacobians[1], p[0][0], -1.0);
    return true;
  }
};

#define CERES_GPU_FOR_EACH_FUNCTOR(X) \
  X(Arithmetic)                       \
  X(UnaryFunctions)                   \
  X(BinaryFunctions)                  \
  X(Predicates)                       \
  X(AngleAxisRotations)               \
  X(QuaternionRotations)              \
  X(MatrixRotations)                  \
  CERES_GPU_EULER_FUNCTOR(X)          \
  X(BalReprojection)                  \
  X(RigReprojection)                  \
  X(WeightedPoseError)                \
  X(WidePolynomial)                   \
  X(Unreliable)                       \
  X(AnalyticProduct)

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_AUTODIFF_FUNCTORS_H_
