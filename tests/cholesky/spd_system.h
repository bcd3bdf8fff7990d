// Dense symmetric matrices with any given eigenvalues, at O(1) for each entry.
//
// With the cosine transform's basis as eigenvectors and the eigenvalues in
// random order, A(i, j) = c(|i - j|) + c(i + j + 1), where
//
//   c(m) = (lambda(0) / 2 + sum over k > 0 of lambda(k) cos(pi k m / n)) / n.
//
// Its diagonal is nearly constant, so its unit-diagonal condition is close to
// its own.

#ifndef CERES_GPU_TESTS_CHOLESKY_SPD_SYSTEM_H_
#define CERES_GPU_TESTS_CHOLESKY_SPD_SYSTEM_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "ceres_gpu/host_device.h"

namespace ceres_gpu::test {

// From 1 down to 1 / condition, evenly spaced in their logarithms.
inline std::vector<double> GeometricSpectrum(std::int64_t size,
                                             double condition) {
  std::vector<double> eigenvalues(size, 1.0);
  for (std::int64_t k = 1; k < size; ++k) {
    eigenvalues[k] = std::pow(
        condition, -static_cast<double>(k) / static_cast<double>(size - 1));
  }
  std::shuffle(eigenvalues.begin(), eigenvalues.end(), std::mt19937(size));
  return eigenvalues;
}

// Like a reduced camera system's: seven directions of gauge freedom that only
// the damping holds, below a spread of 1e4.
inline std::vector<double> GaugeSpectrum(std::int64_t size, double radius) {
  constexpr double kSpread = 1e4;
  constexpr std::int64_t kGauge = 7;
  std::vector<double> eigenvalues = GeometricSpectrum(size, kSpread);
  for (std::int64_t k = 0; k < size; ++k) {
    const double mean_diagonal = 1 / std::log(kSpread);
    eigenvalues[k] =
        (k < kGauge ? 0.0 : eigenvalues[k]) + mean_diagonal / radius;
  }
  return eigenvalues;
}

inline std::vector<double> RandomVector(std::int64_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::vector<double> vector(size);
  for (double& entry : vector) entry = normal(random);
  return vector;
}

// A sum of products, as if in twice the precision.
class AccurateSum {
 public:
  CERES_GPU_HOST_DEVICE void AddProduct(double a, double b) {
    const double product = std::fma(a, b, 0.0);
    const double sum = sum_ + product;
    const double added = sum - sum_;
    error_ +=
        (sum_ - (sum - added)) + (product - added) + std::fma(a, b, -product);
    sum_ = sum;
  }
  CERES_GPU_HOST_DEVICE double value() const { return sum_ + error_; }

 private:
  double sum_ = 0.0;
  double error_ = 0.0;
};

// cos(pi m / n) for m < 2n.
inline std::vector<double> CosineTable(std::int64_t size) {
  std::vector<double> cosines(2 * size);
  for (std::int64_t m = 0; m < 2 * size; ++m)
    cosines[m] = static_cast<double>(std::cos(M_PIl * m / size));
  return cosines;
}

// c(m), for m < 2n.
CERES_GPU_INLINE double Coefficient(const double* eigenvalues,
                                    const double* cosines, std::int64_t size,
                                    std::int64_t m) {
  AccurateSum sum;
  std::int64_t angle = 0;
  for (std::int64_t k = 0; k < size; ++k) {
    sum.AddProduct(eigenvalues[k], k == 0 ? 0.5 : cosines[angle]);
    angle += angle + m < 2 * size ? m : m - 2 * size;
  }
  return sum.value() / static_cast<double>(size);
}

inline std::vector<double> Coefficients(
    const std::vector<double>& eigenvalues) {
  const auto size = static_cast<std::int64_t>(eigenvalues.size());
  const std::vector<double> cosines = CosineTable(size);
  std::vector<double> coefficients(2 * size);
  for (std::int64_t m = 0; m < 2 * size; ++m)
    coefficients[m] = Coefficient(eigenvalues.data(), cosines.data(), size, m);
  return coefficients;
}

CERES_GPU_INLINE double Entry(const double* coefficients, std::int64_t i,
                              std::int64_t j) {
  return coefficients[i < j ? j - i : i - j] + coefficients[i + j + 1];
}

// |b - A x| / (|A| |x| + |b|) in 2-norms, for |A| = 1.
inline double BackwardError(const std::vector<double>& product,
                            const std::vector<double>& solution,
                            const std::vector<double>& rhs) {
  long double squares[3] = {};
  const auto square = [](long double value) { return value * value; };
  for (std::size_t i = 0; i < rhs.size(); ++i) {
    squares[0] += square(rhs[i] - product[i]);
    squares[1] += square(solution[i]);
    squares[2] += square(rhs[i]);
  }
  return static_cast<double>(std::sqrt(squares[0]) /
                             (std::sqrt(squares[1]) + std::sqrt(squares[2])));
}

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_CHOLESKY_SPD_SYSTEM_H_
