#include "minimizer/polynomial.h"

#include <cmath>

#include "Eigen/LU"

namespace ceres_gpu::internal {
namespace {

constexpr int kMaxCoefficients = 6;
// Lowest power first.
using Polynomial =
    Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMaxCoefficients>;
using System = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0,
                             kMaxCoefficients, kMaxCoefficients>;

double ValueAt(const Polynomial& polynomial, double x) {
  double value = 0;
  for (Eigen::Index power = polynomial.size() - 1; power >= 0; --power)
    value = value * x + polynomial[power];
  return value;
}

Polynomial Derivative(const Polynomial& polynomial) {
  Polynomial derivative(polynomial.size() - 1);
  for (Eigen::Index power = 1; power < polynomial.size(); ++power)
    derivative[power - 1] = static_cast<double>(power) * polynomial[power];
  return derivative;
}

Polynomial Interpolate(const std::vector<CurvePoint>& points) {
  int size = 0;
  for (const CurvePoint& point : points) size += point.slope ? 2 : 1;
  System system(size, size);
  Polynomial targets(size);
  int row = 0;
  for (const CurvePoint& point : points) {
    for (int power = 0; power < size; ++power)
      system(row, power) = std::pow(point.x, power);
    targets[row++] = point.value;
    if (!point.slope) continue;
    for (int power = 0; power < size; ++power)
      system(row, power) =
          power == 0 ? 0 : power * std::pow(point.x, power - 1);
    targets[row++] = *point.slope;
  }
  return Eigen::FullPivLU<System>(system).setThreshold(0).solve(targets);
}

// The points of (low, high) where the sign changes. Between two of its
// derivative's there is at most one, so bisection finds them all.
std::vector<double> SignChanges(const Polynomial& polynomial, double low,
                                double high) {
  std::vector<double> roots;
  if (polynomial.size() < 2) return roots;
  std::vector<double> ends = SignChanges(Derivative(polynomial), low, high);
  ends.push_back(high);
  for (const double end : ends) {
    const bool starts_negative = ValueAt(polynomial, low) < 0;
    if (starts_negative != (ValueAt(polynomial, end) < 0)) {
      double right = end;
      for (double middle = (low + right) / 2; low < middle && middle < right;
           middle = (low + right) / 2) {
        ((ValueAt(polynomial, middle) < 0) == starts_negative ? low : right) =
            middle;
      }
      roots.push_back(right);
    }
    low = end;
  }
  return roots;
}

}  // namespace

double MinimizeInterpolant(const std::vector<CurvePoint>& points, double low,
                           double high) {
  const Polynomial polynomial = Interpolate(points);
  std::vector<double> candidates =
      SignChanges(Derivative(polynomial), low, high);
  candidates.insert(candidates.begin(), {low, high});
  double best = (low + high) / 2;
  for (const double x : candidates) {
    if (ValueAt(polynomial, x) < ValueAt(polynomial, best)) best = x;
  }
  return best;
}

}  // namespace ceres_gpu::internal
