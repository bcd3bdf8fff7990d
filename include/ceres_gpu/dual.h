// Dual numbers for forward automatic differentiation, on the host and on the
// device, where ceres::Jet cannot run.
//
// A Dual<N> is a value and its derivatives with respect to N variables. Every
// operation is one application of the chain rule,
//
//   y = f(x1, x2, ...)   =>   dy = df/dx1 dx1 + df/dx2 dx2 + ...
//
// Most derivatives in a real functor are zero by structure: a rotation does not
// depend on the focal length. IEEE arithmetic does not let a compiler drop
// 0 * x, so each number carries a bit mask of the variables that it depends on,
// and only those derivatives are worked on. Once a functor is inlined the masks
// are constants, and they vanish from the program together with the zeros.
//
// Dual<0> is a double with the same arithmetic, for evaluating a cost alone.

#ifndef CERES_GPU_DUAL_H_
#define CERES_GPU_DUAL_H_

#include <cfloat>
#include <cstdint>
#include <limits>
#include <ostream>
#include <type_traits>
#include <utility>

#include "Eigen/Core"
#include "ceres_gpu/host_device.h"

// A namespace of its own, so that its sqrt, sin and the rest do not hide those
// for double from code in ceres_gpu.
namespace ceres_gpu::autodiff {

// The N derivatives of a Dual.
template <int N>
class Derivatives {
 public:
  CERES_GPU_INLINE Derivatives() : Derivatives(Indices()) {}

  // Member by member: GCC keeps in memory what is copied as one block.
  CERES_GPU_INLINE Derivatives(const Derivatives& other) {
    Assign(other, Indices());
  }
  CERES_GPU_INLINE Derivatives& operator=(const Derivatives& other) {
    Assign(other, Indices());
    return *this;
  }

  CERES_GPU_INLINE double derivative(int i) const {
    return (mask_ & Bit(i)) != 0 ? values_[i] : 0.0;
  }

 protected:
  CERES_GPU_INLINE void Seed(int variable) {
    values_[variable] = 1.0;
    mask_ = Bit(variable);
  }

  // *this += scale * other
  CERES_GPU_INLINE void AddScaled(double scale, const Derivatives& other) {
    AddScaled(scale, other, Indices());
    mask_ |= other.mask_;
  }

 private:
  // Packs rather than loops: straight-line code from the first compiler pass.
  using Indices = std::make_integer_sequence<int, N>;

  // x + -0.0 is x for every x, so that sum folds; x + 0.0 does not.
  static constexpr double kZero = -0.0;

  // Beyond 64, variables share bits, which costs work and never accuracy.
  CERES_GPU_INLINE static std::uint64_t Bit(int i) {
    return std::uint64_t{1} << (i % 64);
  }

  template <int... Is>
  CERES_GPU_INLINE explicit Derivatives(
      std::integer_sequence<int, Is...> /*indices*/)
      : values_{(static_cast<void>(Is), kZero)...} {}

  template <int... Is>
  CERES_GPU_INLINE void Assign(const Derivatives& other,
                               std::integer_sequence<int, Is...> /*indices*/) {
    ((values_[Is] = other.values_[Is]), ...);
    mask_ = other.mask_;
  }

  CERES_GPU_INLINE bool Skips(int i, [[maybe_unused]] double scale) const {
    const bool is_zero = (mask_ & Bit(i)) == 0;
#ifdef __CUDA_ARCH__
    return is_zero;
#else
    // Where the mask did not fold, multiplying is cheaper than branching, and
    // gives the same if the scale is finite.
    return (__builtin_constant_p(is_zero) || !__builtin_isfinite(scale)) &&
           is_zero;
#endif
  }

  template <int... Is>
  CERES_GPU_INLINE void AddScaled(
      double scale, const Derivatives& other,
      std::integer_sequence<int, Is...> /*indices*/) {
    ((values_[Is] +=
      other.Skips(Is, scale) ? kZero : scale * other.values_[Is]),
     ...);
  }

  double values_[N];
  std::uint64_t mask_ = 0;
};

template <>
class Derivatives<0> {
 protected:
  CERES_GPU_INLINE void Seed(int /*variable*/) {}
  CERES_GPU_INLINE void AddScaled(double /*scale*/,
                                  const Derivatives& /*other*/) {}
};

template <int N>
class Dual : public Derivatives<N> {
 public:
  CERES_GPU_INLINE Dual() {}

  // A constant.
  CERES_GPU_INLINE explicit Dual(double value) : a(value) {}

  // The variable of that index.
  CERES_GPU_INLINE Dual(double value, int variable) : a(value) {
    this->Seed(variable);
  }

  // The chain rule. Chain(y, p1, x1, p2, x2, ...) has the value y and the
  // derivatives p1 dx1 + p2 dx2 + ...
  template <typename... Rest>
  CERES_GPU_INLINE static Dual Chain(double value, const Rest&... terms) {
    Dual result(value);
    result.AddTerms(terms...);
    return result;
  }

  CERES_GPU_INLINE friend Dual operator+(const Dual& f) { return f; }
  CERES_GPU_INLINE friend Dual operator-(const Dual& f) {
    return Chain(-f.a, -1.0, f);
  }

  CERES_GPU_INLINE friend Dual operator+(const Dual& f, const Dual& g) {
    return Chain(f.a + g.a, 1.0, f, 1.0, g);
  }
  CERES_GPU_INLINE friend Dual operator-(const Dual& f, const Dual& g) {
    return Chain(f.a - g.a, 1.0, f, -1.0, g);
  }
  CERES_GPU_INLINE friend Dual operator*(const Dual& f, const Dual& g) {
    return Chain(f.a * g.a, g.a, f, f.a, g);
  }
  // By the reciprocal, as ceres::Jet does: x / z and y / z share one division.
  CERES_GPU_INLINE friend Dual operator/(const Dual& f, const Dual& g) {
    const double inverse = 1.0 / g.a;
    const double quotient = f.a * inverse;
    return Chain(quotient, inverse, f, -quotient * inverse, g);
  }

#define CERES_GPU_WITH_DOUBLES(Result, op)                              \
  CERES_GPU_INLINE friend Result operator op(const Dual& f, double s) { \
    return f op Dual(s);                                                \
  }                                                                     \
  CERES_GPU_INLINE friend Result operator op(double s, const Dual& f) { \
    return Dual(s) op f;                                                \
  }
#define CERES_GPU_ARITHMETIC(op)                         \
  CERES_GPU_WITH_DOUBLES(Dual, op)                       \
  CERES_GPU_INLINE Dual& operator op##=(const Dual& g) { \
    return *this = *this op g;                           \
  }                                                      \
  CERES_GPU_INLINE Dual& operator op##=(double s) { return *this = *this op s; }
#define CERES_GPU_COMPARISON(op)                                           \
  CERES_GPU_INLINE friend bool operator op(const Dual& f, const Dual& g) { \
    return f.a op g.a;                                                     \
  }                                                                        \
  CERES_GPU_WITH_DOUBLES(bool, op)

  CERES_GPU_ARITHMETIC(+)
  CERES_GPU_ARITHMETIC(-)
  CERES_GPU_ARITHMETIC(*)
  CERES_GPU_ARITHMETIC(/)
  CERES_GPU_COMPARISON(<)
  CERES_GPU_COMPARISON(<=)
  CERES_GPU_COMPARISON(>)
  CERES_GPU_COMPARISON(>=)
  CERES_GPU_COMPARISON(==)
  CERES_GPU_COMPARISON(!=)
#undef CERES_GPU_COMPARISON
#undef CERES_GPU_ARITHMETIC
#undef CERES_GPU_WITH_DOUBLES

  friend std::ostream& operator<<(std::ostream& stream, const Dual& f) {
    stream << '[' << f.a;
    if constexpr (N > 0) {
      for (int i = 0; i < N; ++i) {
        stream << (i == 0 ? " ; " : ", ") << f.derivative(i);
      }
    }
    return stream << ']';
  }

  // The value, under the name that ceres::Jet gives it.
  double a = 0.0;

 private:
  template <typename... Rest>
  CERES_GPU_INLINE void AddTerms(double partial, const Dual& x,
                                 const Rest&... rest) {
    this->AddScaled(partial, x);
    if constexpr (sizeof...(rest) > 0) {
      AddTerms(rest...);
    }
  }
};

}  // namespace ceres_gpu::autodiff

namespace ceres_gpu {
using autodiff::Dual;
}  // namespace ceres_gpu

template <int N>
struct std::numeric_limits<ceres_gpu::Dual<N>> : std::numeric_limits<double> {
#define CERES_GPU_LIMIT(name, value)                  \
  CERES_GPU_INLINE static ceres_gpu::Dual<N> name() { \
    return ceres_gpu::Dual<N>(value);                 \
  }
  CERES_GPU_LIMIT(min, DBL_MIN)
  CERES_GPU_LIMIT(max, DBL_MAX)
  CERES_GPU_LIMIT(lowest, -DBL_MAX)
  CERES_GPU_LIMIT(epsilon, DBL_EPSILON)
  CERES_GPU_LIMIT(round_error, 0.5)
  CERES_GPU_LIMIT(denorm_min, DBL_TRUE_MIN)
  CERES_GPU_LIMIT(infinity, __builtin_huge_val())
  CERES_GPU_LIMIT(quiet_NaN, __builtin_nan(""))
  CERES_GPU_LIMIT(signaling_NaN, __builtin_nans(""))
#undef CERES_GPU_LIMIT
};

namespace Eigen {

// The costs are those of a double, so that Eigen unrolls small expressions.
template <int N>
struct NumTraits<ceres_gpu::Dual<N>> : NumTraits<double> {
  using Real = ceres_gpu::Dual<N>;
  using NonInteger = Real;
  using Nested = Real;
  using Literal = Real;
  using Limits = std::numeric_limits<Real>;

  enum { RequireInitialization = 1 };

  CERES_GPU_INLINE static Real dummy_precision() { return Real(1e-12); }
  CERES_GPU_INLINE static Real epsilon() { return Limits::epsilon(); }
  CERES_GPU_INLINE static Real highest() { return Limits::max(); }
  CERES_GPU_INLINE static Real lowest() { return Limits::lowest(); }
  CERES_GPU_INLINE static Real infinity() { return Limits::infinity(); }
  CERES_GPU_INLINE static Real quiet_NaN() { return Limits::quiet_NaN(); }
};

// Matrices of duals and of doubles mix in one expression.
template <int N, typename Operation>
struct ScalarBinaryOpTraits<ceres_gpu::Dual<N>, double, Operation> {
  using ReturnType = ceres_gpu::Dual<N>;
};

template <int N, typename Operation>
struct ScalarBinaryOpTraits<double, ceres_gpu::Dual<N>, Operation> {
  using ReturnType = ceres_gpu::Dual<N>;
};

}  // namespace Eigen

#endif  // CERES_GPU_DUAL_H_
