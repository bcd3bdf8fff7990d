// Polynomial interpolation for the line search.

#ifndef CERES_GPU_INTERNAL_MINIMIZER_POLYNOMIAL_H_
#define CERES_GPU_INTERNAL_MINIMIZER_POLYNOMIAL_H_

#include <optional>
#include <vector>

namespace ceres_gpu::internal {

struct CurvePoint {
  double x;
  double value;
  std::optional<double> slope;
};

// Where, in [low, high], the polynomial of least degree through these values
// and slopes is lowest. There are at most six of them in all.
double MinimizeInterpolant(const std::vector<CurvePoint>& points, double low,
                           double high);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_MINIMIZER_POLYNOMIAL_H_
