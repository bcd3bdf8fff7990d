// Calls a set's manifolds, on the host. Their maths differs between versions of
// Ceres under the same names, so only their own code is always right.
//
// Each array holds the whole set in host memory. A block whose `first_column`
// is negative is constant, and is passed over. Each function returns whether
// every call succeeded.

#ifndef CERES_GPU_INTERNAL_EVALUATION_MANIFOLDS_H_
#define CERES_GPU_INTERNAL_EVALUATION_MANIFOLDS_H_

#include <cstdint>

#include "program/program.h"

namespace ceres_gpu::internal {

// result <- Plus(x, delta), or x for a constant block.
bool ManifoldPlus(const ParameterSet& set, const std::int32_t* first_column,
                  const double* x, const double* delta, double* result,
                  int num_threads);

bool ManifoldPlusJacobians(const ParameterSet& set,
                           const std::int32_t* first_column, const double* x,
                           double* jacobians, int num_threads);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_EVALUATION_MANIFOLDS_H_
