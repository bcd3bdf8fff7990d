// How the solver sees a user's functor.
//
// A functor is copied byte by byte, to the device too, so it must be trivially
// destructible. An "evaluator" says how to get residuals and Jacobians from it:
//
//   struct Evaluator {
//     using Functor = ...;
//     using BlockSizes = std::integer_sequence<int, ...>;
//     static constexpr int kNumResiduals = ...;
//
//     CERES_GPU_INLINE static bool Residuals(
//         const Functor&, const double* const* parameters, double* residuals);
//     // Every Jacobian is wanted, row-major as in Ceres.
//     CERES_GPU_INLINE static bool Jacobians(
//         const Functor&, const double* const* parameters, double* residuals,
//         double* const* jacobians);
//   };
//
// autodiff.h has the two that users need, AutoDiff and Analytic.

#ifndef CERES_GPU_FUNCTOR_H_
#define CERES_GPU_FUNCTOR_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include "ceres/cost_function.h"
#include "ceres_gpu/detail/functor_batch.h"

namespace ceres_gpu {

// An evaluator, with its type erased.
struct FunctorType {
  const std::type_info& evaluator;
  const std::type_info& functor;
  std::size_t functor_bytes;
  int num_residuals;
  std::vector<int> block_sizes;
  double (*evaluate_on_host)(const detail::FunctorBatch& batch,
                             std::int64_t begin, std::int64_t end);
  // As ceres::CostFunction::Evaluate, with every Jacobian or none.
  bool (*evaluate)(const void* functor, const double* const* parameters,
                   double* residuals, double* const* jacobians);
};

namespace detail {

template <int... kSizes>
std::vector<int> ToVector(std::integer_sequence<int, kSizes...>) {
  return {kSizes...};
}

template <class Evaluator>
__attribute__((flatten)) bool EvaluateFunctor(const void* bytes,
                                              const double* const* parameters,
                                              double* residuals,
                                              double* const* jacobians) {
  const auto& functor = *static_cast<const typename Evaluator::Functor*>(bytes);
  return jacobians == nullptr
             ? Evaluator::Residuals(functor, parameters, residuals)
             : Evaluator::Jacobians(functor, parameters, residuals, jacobians);
}

}  // namespace detail

template <class Evaluator>
const FunctorType& FunctorTypeOf() {
  using Functor = typename Evaluator::Functor;
  static_assert(std::is_trivially_destructible_v<Functor>,
                "A functor is copied byte by byte, so it cannot own memory.");
  static_assert(alignof(Functor) <= 64, "A functor's alignment is at most 64.");
  static const FunctorType type{
      typeid(Evaluator),
      typeid(Functor),
      sizeof(Functor),
      Evaluator::kNumResiduals,
      detail::ToVector(typename Evaluator::BlockSizes()),
      &detail::EvaluateFunctorsOnHost<Evaluator>,
      &detail::EvaluateFunctor<Evaluator>};
  return type;
}

// A cost function that Solve evaluates from a copy of its functor, on the
// device if the type is registered, instead of calling Evaluate.
class FunctorCostFunction : public ceres::CostFunction {
 public:
  virtual const FunctorType& functor_type() const = 0;
  virtual const void* functor_bytes() const = 0;
};

}  // namespace ceres_gpu

#endif  // CERES_GPU_FUNCTOR_H_
