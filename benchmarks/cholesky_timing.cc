#include "cholesky_timing.h"

#include <cstddef>
#include <stdexcept>

#include "cholesky/factory.h"
#include "cholesky/spd_system.h"
#include "common/machine_flags.h"
#include "common/median.h"
#include "platform/memory.h"
#include "platform/parallel_for.h"

extern "C" void dposv_(const char* uplo, const int* n, const int* nrhs,
                       double* a, const int* lda, double* b, const int* ldb,
                       int* info, std::size_t);

namespace ceres_gpu::examples {
namespace {

template <class Body>
void ForEachIndex(std::int64_t count, const Body& body) {
  internal::ParallelFor(ThreadsFromFlags(), count,
                        [&](std::int64_t i, int) { body(i); });
}

// Without options, LAPACK's own threaded dposv.
CholeskyTiming TimeOnHost(const CholeskySystem& system, double repeat_seconds,
                          const DenseCholesky::Options* options) {
  const int n = system.size();
  const std::vector<double> cosines = test::CosineTable(n);
  std::vector<double> coefficients(2 * n);
  ForEachIndex(2 * n, [&](std::int64_t m) {
    coefficients[m] =
        test::Coefficient(system.eigenvalues.data(), cosines.data(), n, m);
  });
  const auto multiply = [&](const std::vector<double>& x) {
    std::vector<double> product(n);
    ForEachIndex(n, [&](std::int64_t i) {
      test::AccurateSum sum;
      for (int j = 0; j < n; ++j)
        sum.AddProduct(test::Entry(coefficients.data(), i, j), x[j]);
      product[i] = sum.value();
    });
    return product;
  };
  const std::vector<double> rhs = multiply(test::RandomVector(n, 1));

  internal::Buffer<double> a(internal::HostMemory(), std::int64_t{n} * n);
  std::vector<double> x;
  const auto cholesky = options != nullptr
                            ? internal::CreateDenseCholesky(*options, nullptr)
                            : nullptr;
  CholeskyTiming timing = TimeCholesky(
      repeat_seconds,
      [&] {
        ForEachIndex(n, [&](std::int64_t j) {
          for (int i = 0; i < n; ++i)
            a.data()[j * n + i] = test::Entry(coefficients.data(), i, j);
        });
        x = rhs;
      },
      [&] {
        if (cholesky) {
          return cholesky->FactorAndSolve({a.data(), n, n}, system.hints,
                                          x.data(), x.data());
        }
        const int one = 1;
        int info = 0;
        dposv_("L", &n, &one, a.data(), &n, x.data(), &n, &info, 1);
        return DenseCholesky::Result();
      });
  timing.backward_error = test::BackwardError(multiply(x), x, rhs);
  return timing;
}

CholeskyMethod OnHost(ceres::DenseLinearAlgebraLibraryType library,
                      bool mixed) {
  DenseCholesky::Options options;
  options.dense_linear_algebra_library_type = library;
  options.use_mixed_precision_solves = mixed;
  options.num_threads = ThreadsFromFlags();
  return [=](const CholeskySystem& system, double repeat_seconds) {
    return TimeOnHost(system, repeat_seconds, &options);
  };
}

}  // namespace

CholeskySystem::CholeskySystem(int size, std::optional<double> condition,
                               std::uint32_t seed) {
  constexpr double kRadius = 1e8;
  eigenvalues = condition ? test::GeometricSpectrum(size, *condition)
                          : test::GaugeSpectrum(size, kRadius);
  std::shuffle(eigenvalues.begin(), eigenvalues.end(), std::mt19937(seed));
  if (!condition) hints = {DenseCholesky::StoppingRule::kModelGain, kRadius};
}

CholeskyTiming TimeCholesky(double repeat_seconds,
                            const std::function<void()>& prepare,
                            const std::function<DenseCholesky::Result()>& run) {
  const auto timed = [&] {
    prepare();
    CholeskyTiming timing;
    const internal::Stopwatch stopwatch;
    timing.result = run();
    timing.seconds = stopwatch.Seconds();
    if (!timing.result.ok()) throw std::runtime_error(timing.result.message);
    return timing;
  };
  timed();  // Loads kernels, and allocates.
  return MedianRun({repeat_seconds}, timed);
}

CholeskyMethod ParseCholeskyMethod(const std::string& name) {
  if (name == "dposv") {
    return [](const CholeskySystem& system, double repeat_seconds) {
      return TimeOnHost(system, repeat_seconds, nullptr);
    };
  }
  if (name == "eigen" || name == "eigen_mixed")
    return OnHost(ceres::EIGEN, name != "eigen");
  if (name == "lapack" || name == "lapack_mixed")
    return OnHost(ceres::LAPACK, name != "lapack");
#ifdef CERES_GPU_WITH_CUDA
  return ParseGpuCholeskyMethod(name);
#else
  throw std::invalid_argument("a build without CUDA has no method " + name);
#endif
}

}  // namespace ceres_gpu::examples
