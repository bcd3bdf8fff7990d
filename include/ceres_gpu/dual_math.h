// The functions of ceres/jet.h for Dual, on the host and on the device.
//
// A functor reaches them as sqrt(x) or as ceres::sqrt(x). A qualified name is
// looked up where the functor is written, so this header comes before it. At
// kinks and poles each function takes the value that Ceres gives it.

#ifndef CERES_GPU_DUAL_MATH_H_
#define CERES_GPU_DUAL_MATH_H_

#include <cfloat>
#include <cmath>
#include <limits>

#include "ceres/jet.h"
#include "ceres/version.h"
#include "ceres_gpu/dual.h"

namespace ceres_gpu::autodiff {

// The device's jn gives NaN for a negative order, and at zero.
CERES_GPU_INLINE double Bessel(int order, double x) {
  if (x == 0.0) return order == 0 ? 1.0 : 0.0;
  return order >= 0 ? ::jn(order, x) : ::jn(-order, -x);
}

// y = name(x), with dy/dx = slope. Dual<0> leaves the slope out explicitly: a
// compiler must keep an unused call that may set errno.
#define CERES_GPU_UNARY(name, function, slope)           \
  template <int N>                                       \
  CERES_GPU_INLINE Dual<N> name(const Dual<N>& f) {      \
    const double x = f.a;                                \
    const double y = function(x);                        \
    return Dual<N>::Chain(y, N == 0 ? 0.0 : (slope), f); \
  }

// clang-format off
CERES_GPU_UNARY(abs,      ::fabs,  ::copysign(1.0, x))
CERES_GPU_UNARY(fabs,     ::fabs,  ::copysign(1.0, x))
CERES_GPU_UNARY(sqrt,     ::sqrt,  0.5 * (1.0 / y))  // Shares 1 / y with users.
CERES_GPU_UNARY(cbrt,     ::cbrt,  1.0 / (3.0 * y * y))
CERES_GPU_UNARY(exp,      ::exp,   y)
CERES_GPU_UNARY(exp2,     ::exp2,  M_LN2 * y)
CERES_GPU_UNARY(expm1,    ::expm1, y + 1.0)
CERES_GPU_UNARY(log,      ::log,   1.0 / x)
CERES_GPU_UNARY(log2,     ::log2,  M_LOG2E / x)
CERES_GPU_UNARY(log10,    ::log10, M_LOG10E / x)
CERES_GPU_UNARY(log1p,    ::log1p, 1.0 / (1.0 + x))
CERES_GPU_UNARY(sin,      ::sin,   ::cos(x))
CERES_GPU_UNARY(cos,      ::cos,   -::sin(x))
CERES_GPU_UNARY(tan,      ::tan,   1.0 + y * y)
CERES_GPU_UNARY(asin,     ::asin,  1.0 / ::sqrt(1.0 - x * x))
CERES_GPU_UNARY(acos,     ::acos,  -1.0 / ::sqrt(1.0 - x * x))
CERES_GPU_UNARY(atan,     ::atan,  1.0 / (1.0 + x * x))
CERES_GPU_UNARY(sinh,     ::sinh,  ::cosh(x))
CERES_GPU_UNARY(cosh,     ::cosh,  ::sinh(x))
CERES_GPU_UNARY(tanh,     ::tanh,  1.0 - y * y)
CERES_GPU_UNARY(erf,      ::erf,   M_2_SQRTPI * ::exp(-x * x))
CERES_GPU_UNARY(erfc,     ::erfc,  -M_2_SQRTPI * ::exp(-x * x))
CERES_GPU_UNARY(BesselJ0, ::j0,    -::j1(x))
CERES_GPU_UNARY(BesselJ1, ::j1,    0.5 * (::j0(x) - Bessel(2, x)))
// clang-format on
#undef CERES_GPU_UNARY

template <int N>
CERES_GPU_INLINE Dual<N> BesselJn(int n, const Dual<N>& f) {
  const double slope =
      N == 0 ? 0.0 : 0.5 * (Bessel(n - 1, f.a) - Bessel(n + 1, f.a));
  return Dual<N>::Chain(Bessel(n, f.a), slope, f);
}

template <int N>
CERES_GPU_INLINE Dual<N> floor(const Dual<N>& f) {
  return Dual<N>(::floor(f.a));
}

template <int N>
CERES_GPU_INLINE Dual<N> ceil(const Dual<N>& f) {
  return Dual<N>(::ceil(f.a));
}

// The square, as std::norm is.
template <int N>
CERES_GPU_INLINE Dual<N> norm(const Dual<N>& f) {
  return Dual<N>::Chain(f.a * f.a, 2.0 * f.a, f);
}

// The step where the sign changes has an infinite slope.
template <int N>
CERES_GPU_INLINE Dual<N> copysign(const Dual<N>& f, const Dual<N>& sign) {
  const double value = ::copysign(f.a, sign.a);
  const double flip = ::copysign(1.0, f.a) * ::copysign(1.0, sign.a);
  const double step = sign.a == 0.0 ? ::fabs(f.a) * HUGE_VAL : 0.0;
  return Dual<N>::Chain(value, flip, f, step, sign);
}

template <int N>
CERES_GPU_INLINE Dual<N> atan2(const Dual<N>& y, const Dual<N>& x) {
  const double scale = 1.0 / (x.a * x.a + y.a * y.a);
  return Dual<N>::Chain(::atan2(y.a, x.a), scale * x.a, y, -scale * y.a, x);
}

template <int N>
CERES_GPU_INLINE Dual<N> hypot(const Dual<N>& x, const Dual<N>& y) {
  const double length = ::hypot(x.a, y.a);
  return Dual<N>::Chain(length, x.a / length, x, y.a / length, y);
}

template <int N>
CERES_GPU_INLINE Dual<N> hypot(const Dual<N>& x, const Dual<N>& y,
                               const Dual<N>& z) {
  const double length = ::hypot(::hypot(x.a, y.a), z.a);
  return Dual<N>::Chain(length, x.a / length, x, y.a / length, y, z.a / length,
                        z);
}

template <int N>
CERES_GPU_INLINE Dual<N> fma(const Dual<N>& x, const Dual<N>& y,
                             const Dual<N>& z) {
  return Dual<N>::Chain(::fma(x.a, y.a, z.a), y.a, x, x.a, y, 1.0, z);
}

template <int N>
CERES_GPU_INLINE Dual<N> lerp(const Dual<N>& from, const Dual<N>& to,
                              const Dual<N>& t) {
  return (1.0 - t) * from + t * to;
}

template <int N>
CERES_GPU_INLINE Dual<N> midpoint(const Dual<N>& f, const Dual<N>& g) {
  return 0.5 * f + 0.5 * g;
}

template <int N>
CERES_GPU_INLINE Dual<N> pow(const Dual<N>& base, double exponent) {
  if (exponent == 2.0) {
    return norm(base);  // The usual case; the device's pow is slow.
  }
  const double slope = N == 0 ? 0.0 : exponent * ::pow(base.a, exponent - 1.0);
  return Dual<N>::Chain(::pow(base.a, exponent), slope, base);
}

template <int N>
CERES_GPU_INLINE Dual<N> pow(double base, const Dual<N>& exponent) {
  const double value = ::pow(base, exponent.a);
  if constexpr (N > 0) {
    if (base < 0.0 && exponent.a == ::floor(exponent.a)) {
      // Defined at this exponent and at none nearby.
      Dual<N> result(value);
      for (int i = 0; i < N; ++i) {
        if (exponent.derivative(i) != 0.0) {
          result = Dual<N>::Chain(value, __builtin_nan(""), exponent);
        }
      }
      return result;
    }
  }
  const bool is_flat = N == 0 || (base == 0.0 && exponent.a > 0.0);
  return Dual<N>::Chain(value, is_flat ? 0.0 : value * ::log(base), exponent);
}

template <int N>
CERES_GPU_INLINE Dual<N> pow(const Dual<N>& base, const Dual<N>& exponent) {
  const Dual<N> by_base = pow(base, exponent.a);
  if constexpr (N == 0) {
    return by_base;
  } else {
    return Dual<N>::Chain(by_base.a, 1.0, by_base, 1.0, pow(base.a, exponent));
  }
}

// Classification and comparison look at the value alone.
#define CERES_GPU_PREDICATE(name, condition)     \
  template <int N>                               \
  CERES_GPU_INLINE bool name(const Dual<N>& f) { \
    const double x = f.a;                        \
    return condition;                            \
  }
CERES_GPU_PREDICATE(isfinite, std::isfinite(x))
CERES_GPU_PREDICATE(isinf, std::isinf(x))
CERES_GPU_PREDICATE(isnan, std::isnan(x))
CERES_GPU_PREDICATE(isnormal, std::isfinite(x) && ::fabs(x) >= DBL_MIN)
CERES_GPU_PREDICATE(signbit, std::signbit(x))
CERES_GPU_PREDICATE(IsFinite, std::isfinite(x))
CERES_GPU_PREDICATE(IsInfinite, std::isinf(x))
CERES_GPU_PREDICATE(IsNaN, std::isnan(x))
CERES_GPU_PREDICATE(IsNormal, isnormal(Dual<0>(x)))
#undef CERES_GPU_PREDICATE

template <int N>
CERES_GPU_INLINE int fpclassify(const Dual<N>& f) {
  if (!isfinite(f)) {
    return isnan(f) ? FP_NAN : FP_INFINITE;
  }
  if (isnormal(f)) {
    return FP_NORMAL;
  }
  return f == 0.0 ? FP_ZERO : FP_SUBNORMAL;
}

// The one of f and g that is_f_better picks, or the one that is not NaN.
template <int N>
CERES_GPU_INLINE Dual<N> PickExtreme(const Dual<N>& f, const Dual<N>& g,
                                     bool is_f_better) {
  // From 2.2 on, Ceres gives a tie the mean of the two slopes.
  if (CERES_VERSION_MAJOR * 100 + CERES_VERSION_MINOR >= 202 && f == g) {
    return midpoint(f, g);
  }
  return is_f_better || isnan(g) ? f : g;
}

// name(f, g) = expression, where either argument may be a double.
#define CERES_GPU_BINARY(Result, name, expression)                   \
  template <int N>                                                   \
  CERES_GPU_INLINE Result name(const Dual<N>& f, const Dual<N>& g) { \
    return expression;                                               \
  }                                                                  \
  template <int N>                                                   \
  CERES_GPU_INLINE Result name(const Dual<N>& f, double g) {         \
    return name(f, Dual<N>(g));                                      \
  }                                                                  \
  template <int N>                                                   \
  CERES_GPU_INLINE Result name(double f, const Dual<N>& g) {         \
    return name(Dual<N>(f), g);                                      \
  }
CERES_GPU_BINARY(Dual<N>, fmax, PickExtreme(f, g, f > g))
CERES_GPU_BINARY(Dual<N>, fmin, PickExtreme(f, g, f <= g))
CERES_GPU_BINARY(Dual<N>, fdim, f <= g ? Dual<N>() : f - g)
CERES_GPU_BINARY(bool, isless, f < g)
CERES_GPU_BINARY(bool, islessequal, f <= g)
CERES_GPU_BINARY(bool, isgreater, f > g)
CERES_GPU_BINARY(bool, isgreaterequal, f >= g)
CERES_GPU_BINARY(bool, islessgreater, (f < g) || (f > g))
CERES_GPU_BINARY(bool, isunordered, isnan(f) || isnan(g))
#undef CERES_GPU_BINARY

}  // namespace ceres_gpu::autodiff

namespace ceres {
using ceres_gpu::autodiff::abs;
using ceres_gpu::autodiff::acos;
using ceres_gpu::autodiff::asin;
using ceres_gpu::autodiff::atan;
using ceres_gpu::autodiff::atan2;
using ceres_gpu::autodiff::BesselJ0;
using ceres_gpu::autodiff::BesselJ1;
using ceres_gpu::autodiff::BesselJn;
using ceres_gpu::autodiff::cbrt;
using ceres_gpu::autodiff::ceil;
using ceres_gpu::autodiff::copysign;
using ceres_gpu::autodiff::cos;
using ceres_gpu::autodiff::cosh;
using ceres_gpu::autodiff::erf;
using ceres_gpu::autodiff::erfc;
using ceres_gpu::autodiff::exp;
using ceres_gpu::autodiff::exp2;
using ceres_gpu::autodiff::expm1;
using ceres_gpu::autodiff::fdim;
using ceres_gpu::autodiff::floor;
using ceres_gpu::autodiff::fma;
using ceres_gpu::autodiff::fmax;
using ceres_gpu::autodiff::fmin;
using ceres_gpu::autodiff::fpclassify;
using ceres_gpu::autodiff::hypot;
using ceres_gpu::autodiff::isfinite;
using ceres_gpu::autodiff::IsFinite;
using ceres_gpu::autodiff::isgreater;
using ceres_gpu::autodiff::isgreaterequal;
using ceres_gpu::autodiff::isinf;
using ceres_gpu::autodiff::IsInfinite;
using ceres_gpu::autodiff::isless;
using ceres_gpu::autodiff::islessequal;
using ceres_gpu::autodiff::islessgreater;
using ceres_gpu::autodiff::isnan;
using ceres_gpu::autodiff::IsNaN;
using ceres_gpu::autodiff::isnormal;
using ceres_gpu::autodiff::IsNormal;
using ceres_gpu::autodiff::isunordered;
using ceres_gpu::autodiff::lerp;
using ceres_gpu::autodiff::log;
using ceres_gpu::autodiff::log10;
using ceres_gpu::autodiff::log1p;
using ceres_gpu::autodiff::log2;
using ceres_gpu::autodiff::midpoint;
using ceres_gpu::autodiff::norm;
using ceres_gpu::autodiff::pow;
using ceres_gpu::autodiff::signbit;
using ceres_gpu::autodiff::sin;
using ceres_gpu::autodiff::sinh;
using ceres_gpu::autodiff::sqrt;
using ceres_gpu::autodiff::tan;
using ceres_gpu::autodiff::tanh;
}  // namespace ceres

#endif  // CERES_GPU_DUAL_MATH_H_
