// The parts of the normal equations J'J y = J'r that do not depend on the
// damping: the gradient, the diagonal, and the blocks of E'E.

#ifndef CERES_GPU_INTERNAL_LINEAR_NORMAL_EQUATIONS_H_
#define CERES_GPU_INTERNAL_LINEAR_NORMAL_EQUATIONS_H_

#include <memory>

#include "linear/transpose_product.h"
#include "program/structure.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

class NormalEquations {
 public:
  NormalEquations(Executor& executor, const Structure& structure);

  // `linearization` must stay as it is while these equations are used.
  void Update(const Linearization& linearization);

  const double* jacobian() const { return jacobian_; }
  // By column: J'r, and the diagonal of J'J.
  const double* gradient() const { return gradient_.data(); }
  const double* diagonal() const { return diagonal_.data(); }
  // The lower triangles of E'E; see eliminated_sizes.h.
  const Buffer<double>& eliminated_blocks() const { return eliminated_blocks_; }

 private:
  Executor& executor_;
  const Structure& structure_;
  std::unique_ptr<TransposeProduct> f_transpose_;
  const double* jacobian_ = nullptr;
  Buffer<double> gradient_;
  Buffer<double> diagonal_;
  Buffer<double> eliminated_blocks_;
};

// How the linear model changes along a vector y.
struct ModelChange {
  CERES_GPU_HOST_DEVICE void operator+=(const ModelChange& other) {
    slope += other.slope;
    decrease += other.decrease;
  }
  double slope;     // r . J y
  double decrease;  // J y . (r - J y / 2), for the step -y.
};

Pending<ModelChange> MeasureModelChange(Executor& executor,
                                        const Structure& structure,
                                        const Linearization& linearization,
                                        const double* y);

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_NORMAL_EQUATIONS_H_
