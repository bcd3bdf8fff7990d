// Functors that fail, that are not registered, or that the device cannot run.

#ifndef CERES_GPU_TESTS_PARITY_TROUBLESOME_FUNCTORS_H_
#define CERES_GPU_TESTS_PARITY_TROUBLESOME_FUNCTORS_H_

#include <cmath>

#include "ceres_gpu/autodiff_cost_function.h"

namespace ceres_gpu::test {

// Rosenbrock's valley, with a fault at and to the right of a wall.
struct WalledValley {
  using Evaluator = AutoDiff<WalledValley, 3, 1, 1>;
  enum Fault { kFalse, kNan, kUnwritten, kInfiniteSlope, kDeviceTrap };

  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* x, const T* y, T* r) const {
    const bool is_past = *x >= wall;
    r[0] = 10.0 * (*y - *x * *x);
    r[1] = 1.0 - *x;
    if (!is_past || fault != kUnwritten) r[2] = 0.25 * *y;
    if (is_past && fault == kNan) r[1] = T(NAN);
    if (is_past && fault == kInfiniteSlope) r[1] += sqrt(*x - x->a);
#ifdef __CUDA_ARCH__
    if (is_past && fault == kDeviceTrap) __trap();
#endif
    return !is_past || fault != kFalse;
  }

  Fault fault = kFalse;
  double wall = HUGE_VAL;
};

struct UnregisteredValley : WalledValley {
  using Evaluator = AutoDiff<UnregisteredValley, 3, 1, 1>;
};

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_PARITY_TROUBLESOME_FUNCTORS_H_
