// The basic functions as sums of squares: for each g, a vector rho(z) with
// |rho|^2 = g(z), and its gradients with respect to x.

#ifndef CERES_GPU_INTERNAL_CEC2022_RESIDUALS_H_
#define CERES_GPU_INTERNAL_CEC2022_RESIDUALS_H_

#include <functional>

#include "cec2022/layout.h"

namespace ceres_gpu::cec2022 {

// One part's slice of z = A (x - o). The arrays begin at the slice.
struct Slice {
  const Part& part;
  const double* z;
  const double* coefficients;
  // The gradient of z[i] is row i of `matrix`, or, if that is null, part.scale
  // times the unit vector i.
  const double* matrix;
  // D, or 0 if no gradient is wanted.
  int gradient_size;
};

// Calls emit(rho_i, gradient of rho_i) for each entry in turn. Their number
// does not depend on z. The work is O(gradient_size) for each.
void ForEachResidual(const Slice& slice,
                     const std::function<void(double, const double*)>& emit);

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_RESIDUALS_H_
