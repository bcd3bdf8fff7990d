// A functor that calls host code from a system header, where nvcc drops the
// call and says nothing.

#ifndef CERES_GPU_TESTS_PARITY_SYSTEM_HEADER_FUNCTOR_H_
#define CERES_GPU_TESTS_PARITY_SYSTEM_HEADER_FUNCTOR_H_

#ifndef CERES_GPU_TEST_AS_USER_HEADER
#pragma GCC system_header
#endif

#include "ceres_gpu/autodiff_cost_function.h"

namespace ceres_gpu::test {

struct HiddenHostCall {
  using Evaluator = AutoDiff<HiddenHostCall, 3, 1, 1>;

  template <typename T>
  CERES_GPU_HOST_DEVICE bool operator()(const T* x, const T* y, T* r) const {
    const double target[] = {1, 2, 3};
    double turned[] = {0, 0, 0};
    ceres::AngleAxisRotatePoint(turn, target, turned);
    r[0] = *x - turned[0];
    r[1] = *y - turned[1];
    r[2] = *x * *y - turned[2];
    return true;
  }

  double turn[3] = {0.1, 0.2, 0.3};
};

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_PARITY_SYSTEM_HEADER_FUNCTOR_H_
