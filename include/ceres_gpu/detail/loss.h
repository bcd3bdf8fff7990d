// Robust losses as data, and the correction that folds one into a residual
// block so that the Gauss-Newton model of 1/2 rho(|r|^2) is plain least
// squares.

#ifndef CERES_GPU_DETAIL_LOSS_H_
#define CERES_GPU_DETAIL_LOSS_H_

#include <cfloat>
#include <cmath>

#include "ceres_gpu/host_device.h"

namespace ceres {
class LossFunction;
}  // namespace ceres

namespace ceres_gpu::detail {

// rho(s) and its first two derivatives.
struct Rho {
  double value;
  double slope;
  double curvature;
};

// One of Ceres's built-in losses, in a form that the device can evaluate.
struct BuiltinLoss {
  enum class Kind {
    kTrivial,
    kHuber,
    kSoftLOne,
    kCauchy,
    kArctan,
    kTolerant,
    kTukey
  };

  CERES_GPU_HOST_DEVICE Rho operator()(double s) const {
    const double a2 = a * a;
    switch (kind) {
      case Kind::kTrivial:
        break;
      case Kind::kHuber: {
        if (s <= a2) break;
        const double norm = ::sqrt(s);
        const double slope = ::fmax(DBL_MIN, a / norm);
        return {2 * a * norm - a2, slope, -slope / (2 * s)};
      }
      case Kind::kSoftLOne: {
        const double u = 1 + s / a2;
        const double root = ::sqrt(u);
        const double slope = ::fmax(DBL_MIN, 1 / root);
        return {2 * a2 * (root - 1), slope, -slope / (2 * a2 * u)};
      }
      case Kind::kCauchy: {
        const double u = 1 + s / a2;
        return {a2 * ::log(u), ::fmax(DBL_MIN, 1 / u), -1 / (a2 * u * u)};
      }
      case Kind::kArctan: {
        const double slope = 1 / (1 + s * s / a2);
        return {a * ::atan2(s, a), ::fmax(DBL_MIN, slope),
                -2 * s / a2 * slope * slope};
      }
      case Kind::kTolerant: {
        // Past this exponent, 1 + e^x rounds to e^x.
        constexpr double kLinearFrom = 36.7;
        const double x = (s - a) / b;
        const double offset = b * ::log(1 + ::exp(-a / b));
        if (x > kLinearFrom) return {s - a - offset, 1, 0};
        const double growth = ::exp(x);
        return {b * ::log(1 + growth) - offset,
                ::fmax(DBL_MIN, growth / (1 + growth)),
                0.5 / (b * (1 + ::cosh(x)))};
      }
      case Kind::kTukey: {
        const double u = ::fmax(0.0, 1 - s / a2);
        return {a2 / 3 * (1 - u * u * u), u * u, -2 / a2 * u};
      }
    }
    return {s, 1, 0};
  }

  Kind kind = Kind::kTrivial;
  double a = 0;
  double b = 0;
};

// Any loss, or none, called through its virtual function.
struct HostLoss {
  Rho operator()(double s) const {
    return function == nullptr ? Rho{s, 1, 0} : Call(s);
  }
  Rho Call(double s) const;

  const ceres::LossFunction* function;
};

// r <- residual_scale r, and J <- jacobian_scale (I - projection r r') J.
struct LossCorrection {
  CERES_GPU_INLINE LossCorrection(double s, const Rho& rho)
      : residual_scale(::sqrt(rho.slope)), jacobian_scale(residual_scale) {
    if (s == 0 || rho.curvature <= 0) return;
    const double root = ::sqrt(1 + 2 * s * rho.curvature / rho.slope);
    residual_scale /= root;
    projection = (1 - root) / s;
  }

  double residual_scale;
  double jacobian_scale;
  double projection = 0;
};

}  // namespace ceres_gpu::detail

#endif  // CERES_GPU_DETAIL_LOSS_H_
