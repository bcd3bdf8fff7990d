// The scalars of a conjugate gradient solve, and when it stops. They live
// beside the vectors, so that a device can iterate without asking the host.

#ifndef CERES_GPU_INTERNAL_KRYLOV_CG_STATE_H_
#define CERES_GPU_INTERNAL_KRYLOV_CG_STATE_H_

#include "ceres_gpu/host_device.h"

namespace ceres_gpu::internal {

// Solving A x = b minimises the model Q(x) = x'A x / 2 - b'x. The solve has
// converged when any of the three tests holds; a tolerance of 0 turns one off.
struct CgStoppingRule {
  int min_iterations = 0;
  int max_iterations = 1;
  // |W r| <= backward_error (|x / W| + |W b|), in 2-norms, for the weights W.
  // If W A W has a unit diagonal, this bounds its normwise backward error.
  double backward_error = 0.0;
  // The last step made less than this fraction of Q's whole decrease.
  double gain = 0.0;
  // That fraction times the number of steps is less than this: Nash and Sofer's
  // rule for truncated Newton methods, and Ceres's `eta`.
  double eta = 0.0;
};

enum class CgStatus {
  kRunning,
  kConverged,
  kOutOfIterations,
  // A direction without positive curvature: A is not positive definite. The
  // solution holds the steps before it.
  kIndefinite,
  // A value was not finite, or the preconditioner not positive definite.
  kBreakdown,
};

struct CgState {
  CgStatus status = CgStatus::kRunning;
  int num_iterations = 0;
  double rho = 0.0;             // r'M^-1 r
  double model_decrease = 0.0;  // -Q(x)
  double rhs_norm = 0.0;        // |W b|
  double residual_norm = 0.0;   // |W r|, which is positive while running.

  CERES_GPU_HOST_DEVICE bool running() const {
    return status == CgStatus::kRunning;
  }
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_KRYLOV_CG_STATE_H_
