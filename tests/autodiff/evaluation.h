// One evaluation of a functor, in a form that a kernel can fill.

#ifndef CERES_GPU_TESTS_AUTODIFF_EVALUATION_H_
#define CERES_GPU_TESTS_AUTODIFF_EVALUATION_H_

#include <vector>

namespace ceres_gpu::test {

// Large enough for every functor of functors.h.
struct Evaluation {
  static constexpr int kMaxBlocks = 6;
  static constexpr int kMaxBlockSize = 66;
  static constexpr int kMaxResiduals = 48;
  static constexpr int kMaxJacobianSize = 144;

  double parameters[kMaxBlocks][kMaxBlockSize] = {};
  bool succeeded = false;
  double residuals[kMaxResiduals] = {};
  double jacobians[kMaxBlocks][kMaxJacobianSize] = {};
  // From the pass without derivatives.
  bool succeeded_alone = false;
  double residuals_alone[kMaxResiduals] = {};
};

// Fills in each evaluation from its parameters, in a kernel. Returns the bytes
// of local memory that a thread of the Jacobian kernel uses.
template <class Functor>
int EvaluateOnDevice(std::vector<Evaluation>* evaluations);

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_AUTODIFF_EVALUATION_H_
