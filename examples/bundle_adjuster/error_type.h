// Hands one functor to each of the three interfaces.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_ERROR_TYPE_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_ERROR_TYPE_H_

#include <memory>
#include <utility>
#include <vector>

#include "bundle_adjuster/adjustment.h"
#include "ceres/autodiff_cost_function.h"
#include "ceres_gpu/autodiff_cost_function.h"

namespace ceres_gpu::examples {

template <class Functor, int... kSizes>
ErrorType MakeErrorType() {
  // So an array of pixels is an array of functors as it stands.
  static_assert(sizeof(Functor) == sizeof(Pixel));
  ErrorType type;
  type.add_array = [](Span<const Pixel> pixels, const ceres::LossFunction* loss,
                      std::vector<ArrayProblem::Argument> arguments,
                      ArrayProblem* problem) {
    problem->AddResidualArray<AutoDiff<Functor, 2, kSizes...>>(
        {reinterpret_cast<const Functor*>(pixels.data), pixels.size}, loss,
        std::move(arguments));
  };
  type.make_cost_function =
      [](Api api, Pixel pixel) -> std::unique_ptr<ceres::CostFunction> {
    if (api == Api::kHost) {
      return std::make_unique<
          ceres::AutoDiffCostFunction<Functor, 2, kSizes...>>(
          new Functor{pixel});
    }
    return std::make_unique<AutoDiffCostFunction<Functor, 2, kSizes...>>(
        new Functor{pixel});
  };
  return type;
}

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_ERROR_TYPE_H_
