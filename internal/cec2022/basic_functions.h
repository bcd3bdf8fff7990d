// The suite's basic functions g(z), each written once for the GPU and the CPU.
//
// Each is a map and a reduction: Add folds one entry into the totals a and b,
// and Finish turns the totals into g, so any number of threads can share the
// entries of one z. All have the minimum 0 at z = 0. In the comments n is the
// length of z, i counts from 1, and z' is the entry after z.
//
// The parameter L ("lanes") is the arithmetic: L::Scalar is float or double,
// and L::Value is a Scalar or a SIMD register of them, one point to a lane.

#ifndef CERES_GPU_INTERNAL_CEC2022_BASIC_FUNCTIONS_H_
#define CERES_GPU_INTERNAL_CEC2022_BASIC_FUNCTIONS_H_

#include <cmath>

#include "cec2022/layout.h"
#include "ceres_gpu/host_device.h"

// Formulas write T(2) for a constant of the type in use.
// NOLINTBEGIN(google-readability-casting)
namespace ceres_gpu::cec2022 {

// Scalars use these; other types bring their own by argument-dependent lookup.
using std::abs;
using std::exp;
using std::floor;
using std::log;
using std::sin;
using std::sqrt;

// One point at a time. V may also be a dual number.
template <typename T, typename V = T>
struct ScalarLanes {
  using Scalar = T;
  using Value = V;
  static constexpr int kWidth = 1;

  CERES_GPU_INLINE static V Select(bool condition, const V& yes, const V& no) {
    return condition ? yes : no;
  }
  // sin(pi t), up to its sign.
  CERES_GPU_INLINE static T SinPi(T t) {
#ifdef __CUDA_ARCH__
    return sinpi(t);
#else
    return sin(T(M_PI) * (t - std::nearbyint(t)));
#endif
  }
};

template <typename V>
CERES_GPU_INLINE V Square(const V& v) {
  return v * v;
}

// 100 (u^2 - u')^2 + (u - 1)^2 with u = z + 1.
template <typename T, typename V>
CERES_GPU_INLINE V RosenbrockTerm(const V& z, const V& next) {
  return T(100) * Square<V>(z * (z + T(2)) - next) + z * z;
}

// With R = sum (z - 1)^2 and S = sum (z - 1): HGBat's |R^2 - S^2|^(1/2), or
// HappyCat's |R - n|^(1/4). In terms of a = sum z^2 and b = sum z, nothing
// cancels near z = 0.
template <typename T, typename V>
CERES_GPU_INLINE V Ridge(bool is_hg_bat, const V& a, const V& b, T n) {
  return sqrt(is_hg_bat ? abs((a - b) * (a - T(3) * b + T(2) * n))
                        : sqrt(abs(a - T(2) * b)));
}

// The sum over j = 1..32 of z's distance to the nearest multiple of 2^-j. Each
// distance is the one before, folded about 2^-(j+1).
template <typename T, typename V>
CERES_GPU_INLINE V KatsuuraDistances(const V& z) {
  V distance = abs(z - T(0.5) * floor(T(2) * z + T(0.5)));
  V sum = distance;
  T fold = T(0.125);
  for (int j = 2; j <= 32; ++j, fold *= T(0.5)) {
    distance = fold - abs(distance - fold);
    sum += distance;
  }
  return sum;
}

// 418.98... - sign(u) m sin(sqrt(m)) + max(|u| - 500, 0)^2 / (10^4 n), where
// u = z + 420.96..., and m is |u| up to 500 and 500 - (|u| mod 500) beyond.
template <typename L, typename T = typename L::Scalar,
          typename V = typename L::Value>
CERES_GPU_INLINE V SchwefelTerm(const V& z, T n) {
  const V u = z + T(420.9687462275036);
  const V size = abs(u);
  const auto outside = size > V(T(500));
  const V folded = abs(T(500) * (floor(size * T(0.002)) + T(1)) - size);
  const V m = L::Select(outside, folded, size);
  const V wave = m * sin(sqrt(m));
  const V excess = L::Select(outside, size - T(500), V(T(0)));
  return T(418.9828872724338) - L::Select(u < V(T(0)), -wave, wave) +
         Square(excess) * (T(1e-4) / n);
}

// Which entries a function's Add receives.
enum class Terms {
  kEvery,       // All n; the last one's z' is the first.
  kAllButLast,  // The first n - 1.
};

// How threads that share one z merge their totals b. They always add their a.
enum class Merge { kNothing, kSum, kProduct };

template <typename L>
struct BasicFunctions {
  using T = typename L::Scalar;
  using V = typename L::Value;

  struct Entry {
    V z;
    V next;
    T coefficient;  // Plan::coefficients.
  };

  template <Terms kTermsOfFunction, Merge kMergeOfB>
  struct Totals {
    using Input = Entry;
    static constexpr Terms kTerms = kTermsOfFunction;
    static constexpr Merge kMerge = kMergeOfB;
    const Part& part;
    T n = static_cast<T>(part.length);
    V a = V(T(0));
    V b = V(T(kMerge == Merge::kProduct ? 1 : 0));
  };
  using OneSum = Totals<Terms::kEvery, Merge::kNothing>;
  using TwoSums = Totals<Terms::kEvery, Merge::kSum>;
  using SumOfPairs = Totals<Terms::kAllButLast, Merge::kNothing>;
  using SumAndProduct = Totals<Terms::kEvery, Merge::kProduct>;

  CERES_GPU_INLINE static V SinPiSquared(const V& t) {
    return Square(L::SinPi(t));
  }

  // sum z^2 + s^2 + s^4, where s = sum coefficient z, coefficient = i / 2.
  struct Zakharov : TwoSums {
    CERES_GPU_INLINE void Add(const Entry& e) {
      this->a += e.z * e.z;
      this->b += e.coefficient * e.z;
    }
    CERES_GPU_INLINE V Finish() const {
      return this->a + Square(this->b) + Square(Square(this->b));
    }
  };

  struct Rosenbrock : SumOfPairs {
    CERES_GPU_INLINE void Add(const Entry& e) {
      this->a += RosenbrockTerm<T>(e.z, e.next);
    }
    CERES_GPU_INLINE V Finish() const { return this->a; }
  };

  // The squared mean of sqrt(s) (1 + sin^2(50 s^0.2)), where s^2 = z^2 + z'^2.
  struct SchafferF7 : SumOfPairs {
    CERES_GPU_INLINE void Add(const Entry& e) {
      const V root = exp(T(0.1) * log(e.z * e.z + e.next * e.next));
      this->a +=
          root * root * sqrt(root) * (T(1) + SinPiSquared(T(50 / M_PI) * root));
    }
    CERES_GPU_INLINE V Finish() const {
      return Square<V>(this->a / (this->n - T(1)));
    }
  };

  // sum z^2 + 10 - 10 cos(2 pi z).
  struct Rastrigin : OneSum {
    CERES_GPU_INLINE void Add(const Entry& e) {
      this->a += e.z * e.z + T(20) * SinPiSquared(e.z);
    }
    CERES_GPU_INLINE V Finish() const { return this->a; }
  };

  // With q = (z - origin) / 4: sin^2(pi q_1) + q_n^2 (1 + sin^2(2 pi q_n)) +
  // sum over i < n of q^2 (1 + 10 sin^2(pi q + 1)).
  struct Levy : SumOfPairs {
    T origin;
    V first;
    V last;

    CERES_GPU_INLINE V Quarter(const V& z) const {
      return T(0.25) * (z - origin);
    }
    CERES_GPU_INLINE void Add(const Entry& e) {
      const V q = Quarter(e.z);
      this->a += q * q * (T(1) + T(10) * SinPiSquared(q + T(M_1_PI)));
    }
    CERES_GPU_INLINE V Finish() const {
      const V q = Quarter(last);
      return SinPiSquared(Quarter(first)) + this->a +
             q * q * (T(1) + SinPiSquared(q + q));
    }
  };

  // sum coefficient z^2: Bent Cigar, Discus and Elliptic.
  struct WeightedSphere : OneSum {
    CERES_GPU_INLINE void Add(const Entry& e) {
      this->a += e.coefficient * e.z * e.z;
    }
    CERES_GPU_INLINE V Finish() const { return this->a; }
  };

  // Ridge + (R / 2 + S) / n + 1 / 2, which is Ridge + sum z^2 / (2 n).
  struct HgBatOrHappyCat : TwoSums {
    CERES_GPU_INLINE void Add(const Entry& e) {
      this->a += e.z * e.z;
      this->b += e.z;
    }
    CERES_GPU_INLINE V Finish() const {
      return Ridge(this->part.basic == Basic::kHgBat, this->a, this->b,
                   this->n) +
             this->a / (T(2) * this->n);
    }
  };

  // 10 / n^2 (prod (1 + coefficient KatsuuraDistances(z))^(10 / n^1.2) - 1),
  // where coefficient = i.
  struct Katsuura : OneSum {
    CERES_GPU_INLINE void Add(const Entry& e) {
      this->a += log(T(1) + e.coefficient * KatsuuraDistances<T>(e.z));
    }
    CERES_GPU_INLINE V Finish() const {
      return T(10) / (this->n * this->n) *
             (exp(T(this->part.katsuura_exponent) * this->a) - T(1));
    }
  };

  // 20 + e - 20 exp(-0.2 sqrt(mean z^2)) - exp(mean cos(2 pi z)).
  struct Ackley : TwoSums {
    CERES_GPU_INLINE void Add(const Entry& e) {
      this->a += e.z * e.z;
      this->b += SinPiSquared(e.z);
    }
    CERES_GPU_INLINE V Finish() const {
      return T(20) * (T(1) - exp(T(-0.2) * sqrt(this->a / this->n))) +
             T(M_E) * (T(1) - exp(T(-2) * this->b / this->n));
    }
  };

  // 1 + sum z^2 / 4000 - prod cos(z / sqrt(i)); coefficient = 1 / (2 pi
  // sqrt(i)).
  struct Griewank : SumAndProduct {
    CERES_GPU_INLINE void Add(const Entry& e) {
      this->a += e.z * e.z;
      this->b *= T(1) - T(2) * SinPiSquared(e.coefficient * e.z);
    }
    CERES_GPU_INLINE V Finish() const {
      return T(1) - this->b + T(1.0 / 4000) * this->a;
    }
  };

  // sum t^2 / 4000 + 1 - cos(t), where t = RosenbrockTerm(z, z').
  struct GrieRosen : OneSum {
    CERES_GPU_INLINE void Add(const Entry& e) {
      const V t = RosenbrockTerm<T>(e.z, e.next);
      this->a += T(1.0 / 4000) * t * t + T(2) * SinPiSquared(T(M_1_PI / 2) * t);
    }
    CERES_GPU_INLINE V Finish() const { return this->a; }
  };

  // sum 1/2 + (sin^2 s - 1/2) / (1 + s^2 / 1000)^2, where s^2 = z^2 + z'^2.
  struct SchafferF6 : OneSum {
    CERES_GPU_INLINE void Add(const Entry& e) {
      const V s2 = e.z * e.z + e.next * e.next;
      this->a += T(0.5) + (SinPiSquared(T(M_1_PI) * sqrt(s2)) - T(0.5)) /
                              Square<V>(T(1) + T(0.001) * s2);
    }
    CERES_GPU_INLINE V Finish() const { return this->a; }
  };

  struct Schwefel : OneSum {
    CERES_GPU_INLINE void Add(const Entry& e) {
      this->a += SchwefelTerm<L>(e.z, this->n);
    }
    CERES_GPU_INLINE V Finish() const { return this->a; }
  };
};

}  // namespace ceres_gpu::cec2022
// NOLINTEND(google-readability-casting)

#endif  // CERES_GPU_INTERNAL_CEC2022_BASIC_FUNCTIONS_H_
