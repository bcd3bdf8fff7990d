#include "cec2022/oracle.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <random>
#include <stdexcept>
#include <string>

#include "platform/parallel_for.h"

// Formulas write T(2) for a constant of the type in use.
// NOLINTBEGIN(google-readability-casting)
namespace ceres_gpu::cec2022 {
namespace {

using std::abs, std::cos, std::exp, std::floor, std::pow, std::sin, std::sqrt;

template <typename T>
struct Oracle {
  using Vector = std::vector<T>;
  static constexpr T kPi = M_PI;

  struct Basic {
    T (*g)(const Vector&);
    T scale;
  };

  static T Sq(T v) { return v * v; }
  // The sum of term(z_i, z_(i+1), i), cyclic, over all but the last `omit`.
  template <typename Term>
  static T Sum(const Vector& z, Term term, int omit = 0) {
    const int n = static_cast<int>(z.size());
    T sum = 0;
    for (int i = 0; i < n - omit; ++i)
      sum += term(z[i], z[(i + 1) % n], T(i + 1));
    return sum;
  }
  static T Norm2(const Vector& z) {
    return Sum(z, [](T a, T, T) { return a * a; });
  }
  static T Valley(T a, T b) { return 100 * Sq(Sq(a + 1) - (b + 1)) + a * a; }

  static T Zakharov(const Vector& z) {
    const T s = Sum(z, [](T a, T, T i) { return i * a / 2; });
    return Norm2(z) + Sq(s) + Sq(Sq(s));
  }
  static T Rosenbrock(const Vector& z) {
    return Sum(
        z, [](T a, T b, T) { return Valley(a, b); }, 1);
  }
  static T SchafferF7(const Vector& z) {
    const auto term = [](T a, T b, T) {
      const T s = sqrt(a * a + b * b);
      return sqrt(s) * (1 + Sq(sin(50 * pow(s, T(0.2)))));
    };
    return Sq(Sum(z, term, 1) / T(z.size() - 1));
  }
  static T Rastrigin(const Vector& z) {
    return Sum(z, [](T a, T, T) { return a * a - 10 * cos(2 * kPi * a) + 10; });
  }
  template <int kOrigin>
  static T Levy(const Vector& z) {
    Vector w = z;
    for (T& entry : w) entry = 1 + (entry - kOrigin) / 4;
    const auto term = [](T a, T, T) {
      return Sq(a - 1) * (1 + 10 * Sq(sin(kPi * a + 1)));
    };
    return Sq(sin(kPi * w[0])) + Sum(w, term, 1) +
           Sq(w.back() - 1) * (1 + Sq(sin(2 * kPi * w.back())));
  }
  static T BentCigar(const Vector& z) {
    return Sum(z, [](T a, T, T i) { return T(i == 1 ? 1 : 1e6) * a * a; });
  }
  static T Discus(const Vector& z) {
    return Sum(z, [](T a, T, T i) { return T(i == 1 ? 1e6 : 1) * a * a; });
  }
  static T Elliptic(const Vector& z) {
    const T n = z.size();
    return Sum(z, [&](T a, T, T i) {
      return pow(T(10), 6 * (i - 1) / (n - 1)) * a * a;
    });
  }
  template <bool kIsCat>
  static T BatOrCat(const Vector& z) {
    const T n = z.size();
    const T r = Sum(z, [](T a, T, T) { return Sq(a - 1); });
    const T t = Sum(z, [](T a, T, T) { return a - 1; });
    return (kIsCat ? pow(abs(r - n), T(0.25)) : sqrt(abs(r * r - t * t))) +
           (r / 2 + t) / n + T(0.5);
  }
  static T Katsuura(const Vector& z) {
    const T n = z.size();
    T product = 1;
    for (std::size_t i = 0; i < z.size(); ++i) {
      T t = 0;
      for (int j = 1; j <= 32; ++j) {
        const T v = std::ldexp(z[i], j);
        t += std::ldexp(abs(v - floor(v + T(0.5))), -j);
      }
      product *= pow(1 + T(i + 1) * t, 10 / pow(n, T(1.2)));
    }
    return 10 / (n * n) * (product - 1);
  }
  static T Ackley(const Vector& z) {
    const T n = z.size();
    return 20 + T(M_E) - 20 * exp(T(-0.2) * sqrt(Norm2(z) / n)) -
           exp(Sum(z, [](T a, T, T) { return cos(2 * kPi * a); }) / n);
  }
  static T Griewank(const Vector& z) {
    T product = 1;
    for (std::size_t i = 0; i < z.size(); ++i)
      product *= cos(z[i] / sqrt(T(i + 1)));
    return 1 + Norm2(z) / 4000 - product;
  }
  static T GrieRosen(const Vector& z) {
    return Sum(z, [](T a, T b, T) {
      return Sq(Valley(a, b)) / 4000 - cos(Valley(a, b)) + 1;
    });
  }
  static T SchafferF6(const Vector& z) {
    return Sum(z, [](T a, T b, T) {
      const T s2 = a * a + b * b;
      return T(0.5) + (Sq(sin(sqrt(s2))) - T(0.5)) / Sq(1 + T(0.001) * s2);
    });
  }
  static T Schwefel(const Vector& z) {
    const T n = z.size();
    return Sum(z, [&](T a, T, T) {
      const T u = a + T(420.9687462275036);
      const T m = 500 - std::fmod(abs(u), T(500));
      const T h = abs(u) <= 500 ? u * sin(sqrt(abs(u)))
                                : std::copysign(m, u) * sin(sqrt(m)) -
                                      Sq(abs(u) - 500) / (10000 * n);
      return T(418.9828872724338) - h;
    });
  }

  static constexpr Basic kRosenbrock = {Rosenbrock, 0.02048},
                         kSchafferF7 = {SchafferF7, 1},
                         kRastrigin = {Rastrigin, 0.0512},
                         kBentCigar = {BentCigar, 1}, kElliptic = {Elliptic, 1},
                         kHgBat = {BatOrCat<false>, 0.05},
                         kKatsuura = {Katsuura, 0.05}, kAckley = {Ackley, 1},
                         kSchafferF6 = {SchafferF6, 1},
                         kSchwefel = {Schwefel, 10};

  const Instance& instance;
  const T* x;
  const std::size_t d = instance.dimension;
  const bool official = instance.definition == Definition::kOfficial;

  Vector Shift(std::size_t k, T scale) const {
    Vector v(d);
    for (std::size_t i = 0; i < d; ++i) {
      v[i] = scale * (x[i] - T(instance.shifts[k * d + i]));
    }
    return v;
  }
  Vector Rotate(std::size_t k, const Vector& v) const {
    Vector z(d);
    for (std::size_t i = 0; i < d; ++i) {
      const double* row = &instance.matrices[(k * d + i) * d];
      T sum = 0;
      for (std::size_t j = 0; j < d; ++j) sum += T(row[j]) * v[j];
      z[i] = sum;
    }
    return z;
  }
  T Apply(Basic basic, bool rotated = true, std::size_t k = 0) const {
    const Vector v = Shift(k, basic.scale);
    return basic.g(rotated ? Rotate(k, v) : v);
  }

  T StepRastrigin() const {
    Vector v = Shift(0, 0.0512f);
    for (T& t : v) t = abs(t) > T(0.5) ? floor(2 * t + T(0.5)) / 2 : t;
    return Rastrigin(Rotate(0, v));
  }

  T Hybrid(const std::vector<Basic>& basics,
           const std::vector<double>& shares) const {
    const Vector v = Rotate(0, Shift(0, 1));
    T sum = 0;
    for (std::size_t k = 0, first = 0; k < basics.size(); ++k) {
      const bool last = k == shares.size();
      Vector block(last ? d - first : std::lround(std::ceil(shares[k] * d)));
      if (last && instance.function == 7 && official) first = 0;
      for (T& y : block) y = basics[k].scale * v[instance.shuffle[first++] - 1];
      sum += basics[k].g(block);
    }
    return sum;
  }

  T Composition(const std::vector<Basic>& basics, const Vector& sigmas,
                const Vector& lambdas, const Vector& biases,
                int unrotated = -1) const {
    Vector f;
    Vector w;
    for (int k = 0; k < static_cast<int>(basics.size()); ++k) {
      f.push_back(lambdas[k] * Apply(basics[k], k != unrotated, k) + biases[k]);
      const T d2 = Norm2(Shift(k, 1));
      if (d2 == 0) return f[k];
      w.push_back(exp(-d2 / (2 * T(d) * Sq(sigmas[k]))) / sqrt(d2));
    }
    if (*std::max_element(w.begin(), w.end()) == 0) w.assign(w.size(), 1);
    const T total = Sum(w, [](T a, T, T) { return a; });
    return Sum(w,
               [&](T a, T, T i) { return a / total * f[std::lround(i) - 1]; });
  }

  T Value() const {
    switch (instance.function) {
      case 1:
        return Apply({Zakharov, 1}) + 300;
      case 2:
        return Apply(kRosenbrock) + 400;
      case 3:
        return Apply(kSchafferF7, !official) + 600;
      case 4:
        return (official ? Apply(kRastrigin) : StepRastrigin()) + 800;
      case 5:
        return Apply({official ? Levy<0> : Levy<1>, 1}) + 900;
      case 6:
        return Hybrid({kBentCigar, kHgBat, kRastrigin}, {0.4, 0.4}) + 1800;
      case 7:
        return Hybrid({kHgBat, kKatsuura, kAckley, kRastrigin, kSchwefel,
                       kSchafferF7},
                      {0.1, 0.2, 0.2, 0.2, 0.1}) +
               2000;
      case 8:
        return Hybrid({kKatsuura,
                       {BatOrCat<true>, 0.05},
                       {GrieRosen, 0.05},
                       kSchwefel,
                       kAckley},
                      {0.3, 0.2, 0.2, 0.1}) +
               2200;
      case 9:
        return Composition(
                   {kRosenbrock, kElliptic, kBentCigar, {Discus, 1}, kElliptic},
                   {10, 20, 30, 40, 50}, {1, 1e-6, 1e-26, 1e-6, 1e-6},
                   {0, 200, 300, 100, 400}, 4) +
               2300;
      case 10:
        return Composition({kSchwefel, kRastrigin, kHgBat}, {20, 10, 10},
                           {1, 1, 1}, {0, 200, 100}, 0) +
               2400;
      case 11:
        return Composition({kSchafferF6,
                            kSchwefel,
                            {Griewank, 6},
                            kRosenbrock,
                            kRastrigin},
                           {20, 20, 30, 30, 20}, {5e-4, 1, 10, 1, 10},
                           {0, 200, 300, 400, 200}) +
               2600;
      default:
        return Composition({kHgBat, kRastrigin, kSchwefel, kBentCigar,
                            kElliptic, kSchafferF6},
                           {10, 20, 30, 40, 50, 60},
                           {10, 10, 2.5, 1e-26, 1e-6, 5e-4},
                           {0, 300, 500, 100, 400, 200}) +
               2700;
    }
  }
};

}  // namespace

template <typename T>
std::vector<T> OracleValues(const Instance& instance,
                            const std::vector<T>& points) {
  std::vector<T> values(points.size() / instance.dimension);
  internal::ParallelFor(
      internal::HardwareThreads(), values.size(), [&](std::int64_t p, int) {
        values[p] =
            Oracle<T>{instance, &points[p * instance.dimension]}.Value();
      });
  return values;
}

template std::vector<float> OracleValues(const Instance&,
                                         const std::vector<float>&);
template std::vector<double> OracleValues(const Instance&,
                                          const std::vector<double>&);

Instance TestInstance(int function, int dimension, Definition definition) {
  Instance instance;
  std::string error;
  if (!MakeSeededInstance(function, dimension, 7, &instance, &error)) {
    throw std::invalid_argument(error);
  }
  instance.definition = definition;
  for (double& entry : instance.shifts) entry = static_cast<float>(entry);
  for (std::size_t i = 0; i < instance.matrices.size(); ++i) {
    instance.matrices[i] =
        static_cast<float>(instance.matrices[i] *
                           (0.7 + 0.15 * static_cast<int>(i / dimension % 5)));
  }
  return instance;
}

std::vector<double> RandomPoints(int dimension, int count) {
  std::mt19937 engine(dimension);
  std::uniform_real_distribution<float> uniform(-kBound, kBound);
  std::vector<double> points;
  for (int i = 0; i < count * dimension; ++i) points.push_back(uniform(engine));
  return points;
}

std::vector<double> PointsNear(const Instance& instance, int component,
                               double radius, int count) {
  const int dimension = instance.dimension;
  std::vector<double> points = RandomPoints(dimension, count);
  for (int i = 0; i < count * dimension; ++i) {
    points[i] = instance.shifts[component * dimension + i % dimension] +
                radius / kBound * points[i];
  }
  return points;
}

}  // namespace ceres_gpu::cec2022
// NOLINTEND(google-readability-casting)
