// One residual block's Jacobian on one host thread: Dual beside ceres::Jet.

#include "Eigen/Geometry"
#include "benchmark/benchmark.h"
#include "ceres/autodiff_cost_function.h"
#include "ceres_gpu/autodiff_cost_function.h"

namespace {

struct BalCamera {
  template <typename T>
  bool operator()(const T* camera, const T* point, T* r) const {
    T p[3];
    ceres::AngleAxisRotatePoint(camera, point, p);
    const T depth = -(p[2] + camera[5]);
    const T x = (p[0] + camera[3]) / depth, y = (p[1] + camera[4]) / depth;
    const T r2 = x * x + y * y;
    const T scale = camera[6] * (1.0 + r2 * (camera[7] + camera[8] * r2));
    r[0] = scale * x - observed[0];
    r[1] = scale * y - observed[1];
    return true;
  }
  double observed[2] = {1, 2};
};

struct ColmapCamera {
  template <typename T>
  bool operator()(const T* q, const T* t, const T* point, const T* k,
                  T* r) const {
    using Vector = Eigen::Matrix<T, 3, 1>;
    const Vector p = Eigen::Map<const Eigen::Quaternion<T>>(q) *
                         Eigen::Map<const Vector>(point) +
                     Eigen::Map<const Vector>(t);
    const T x = p[0] / p[2], y = p[1] / p[2];
    const T scale = k[0] * (1.0 + k[3] * (x * x + y * y));
    r[0] = scale * x + k[1] - observed[0];
    r[1] = scale * y + k[2] - observed[1];
    return true;
  }
  double observed[2] = {1, 2};
};

template <class Functor, class Cost>
void Jacobian(benchmark::State& state) {
  const Cost cost(new Functor);
  double values[] = {0.1, 0.2, 0.3, 0.9, 2, -9, 500, 0.01, 0.001};
  const double* parameters[] = {values, values + 3, values + 2, values + 5};
  double residuals[2], storage[4][18];
  double* jacobians[] = {storage[0], storage[1], storage[2], storage[3]};
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(parameters);
    benchmark::DoNotOptimize(jacobians);
    cost.Evaluate(parameters, residuals, jacobians);
    benchmark::DoNotOptimize(residuals);
  }
}

#define COMPARE(Functor, ...)                                                \
  BENCHMARK(                                                                 \
      Jacobian<Functor, ceres::AutoDiffCostFunction<Functor, __VA_ARGS__>>)  \
      ->Name(#Functor "/Jet");                                               \
  BENCHMARK(Jacobian<Functor,                                                \
                     ceres_gpu::AutoDiffCostFunction<Functor, __VA_ARGS__>>) \
      ->Name(#Functor "/Dual")

COMPARE(BalCamera, 2, 9, 3);
COMPARE(ColmapCamera, 2, 4, 3, 3, 4);

}  // namespace

BENCHMARK_MAIN();
