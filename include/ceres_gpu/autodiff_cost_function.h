// Cost functions whose functors ceres_gpu::Solve can evaluate on the GPU.
//
//   problem.AddResidualBlock(
//       new ceres_gpu::AutoDiffCostFunction<Reprojection, 2, 9, 3>(
//           new Reprojection(u, v)),
//       loss, camera, point);
//
// They are ordinary ceres::CostFunctions, the same under every compiler, so
// they also serve ceres::Solve and ceres::Covariance. Their kernels come from
// one .cu file: see register_functor.cuh. Include this header before the
// functor, whose form autodiff.h gives.

#ifndef CERES_GPU_AUTODIFF_COST_FUNCTION_H_
#define CERES_GPU_AUTODIFF_COST_FUNCTION_H_

#include <memory>

#include "ceres/types.h"
#include "ceres_gpu/autodiff.h"
#include "ceres_gpu/functor.h"

namespace ceres_gpu {

// The cost function of any evaluator; the two aliases below are the usual ones.
template <class EvaluatorType>
class EvaluatorCostFunction : public FunctorCostFunction {
 public:
  using Evaluator = EvaluatorType;
  using Functor = typename Evaluator::Functor;

  explicit EvaluatorCostFunction(
      Functor* functor, ceres::Ownership ownership = ceres::TAKE_OWNERSHIP)
      : functor_(functor), ownership_(ownership) {
    set_num_residuals(Evaluator::kNumResiduals);
    *mutable_parameter_block_sizes() =
        detail::ToVector(typename Evaluator::BlockSizes());
  }
  explicit EvaluatorCostFunction(std::unique_ptr<Functor> functor)
      : EvaluatorCostFunction(functor.release()) {}

  ~EvaluatorCostFunction() override {
    if (ownership_ == ceres::TAKE_OWNERSHIP) delete functor_;
  }

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const final {
    return detail::EvaluateFunctor<Evaluator>(functor_, parameters, residuals,
                                              jacobians);
  }

  const Functor& functor() const { return *functor_; }

  const FunctorType& functor_type() const final {
    return FunctorTypeOf<Evaluator>();
  }
  const void* functor_bytes() const final { return functor_; }

 private:
  const Functor* functor_;
  ceres::Ownership ownership_;
};

template <class Functor, int kResiduals, int... kSizes>
using AutoDiffCostFunction =
    EvaluatorCostFunction<AutoDiff<Functor, kResiduals, kSizes...>>;

template <class Functor, int kResiduals, int... kSizes>
using AnalyticCostFunction =
    EvaluatorCostFunction<Analytic<Functor, kResiduals, kSizes...>>;

}  // namespace ceres_gpu

#endif  // CERES_GPU_AUTODIFF_COST_FUNCTION_H_
