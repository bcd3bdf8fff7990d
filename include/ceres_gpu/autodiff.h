// The two evaluators of functor.h: derivatives by dual numbers, and derivatives
// that the functor works out itself. Both run on the host and on the device.

#ifndef CERES_GPU_AUTODIFF_H_
#define CERES_GPU_AUTODIFF_H_

#include <type_traits>
#include <utility>

#include "ceres_gpu/detail/batch.h"
#include "ceres_gpu/dual.h"
#include "ceres_gpu/dual_math.h"
#include "ceres_gpu/host_device.h"
#include "ceres_gpu/rotation.h"

namespace ceres_gpu {
namespace detail {

template <class FunctorClass, int kResiduals, int... kSizes>
struct EvaluatorShape {
  static_assert(kResiduals > 0,
                "The number of residuals is fixed and positive. For "
                "ceres::DYNAMIC, keep ceres::AutoDiffCostFunction.");
  static_assert(sizeof...(kSizes) > 0 && ((kSizes > 0) && ...),
                "A functor takes one or more blocks, each of a positive size.");

  using Functor = FunctorClass;
  using BlockSizes = std::integer_sequence<int, kSizes...>;
  static constexpr int kNumResiduals = kResiduals;
};

}  // namespace detail

// For a functor as Ceres's automatic differentiation takes it, marked so that
// the device can call it:
//
//   template <typename T>
//   CERES_GPU_HOST_DEVICE bool operator()(const T* block0, const T* block1,
//                                         T* residuals) const;
//
// T is always a Dual, never double: Ceres's functions of doubles are host code.
template <class Functor, int kResiduals, int... kSizes>
class AutoDiff : public detail::EvaluatorShape<Functor, kResiduals, kSizes...> {
 public:
  CERES_GPU_INLINE static bool Residuals(const Functor& functor,
                                         const double* const* parameters,
                                         double* residuals) {
    return Run<0>(functor, parameters, residuals, nullptr, Upto<kNumBlocks>(),
                  Upto<kNumVariables>(), Upto<kResiduals>());
  }

  // A null jacobians[k] is skipped.
  CERES_GPU_INLINE static bool Jacobians(const Functor& functor,
                                         const double* const* parameters,
                                         double* residuals,
                                         double* const* jacobians) {
    return Run<kNumVariables>(functor, parameters, residuals, jacobians,
                              Upto<kNumBlocks>(), Upto<kNumVariables>(),
                              Upto<kResiduals>());
  }

 private:
  static constexpr int kNumBlocks = sizeof...(kSizes);
  static constexpr int kNumVariables = (kSizes + ...);

  // Every index below is a constant, so that no dual has to live in memory.
  template <int... kIndices>
  using Indices = std::integer_sequence<int, kIndices...>;
  template <int kCount>
  using Upto = std::make_integer_sequence<int, kCount>;
  template <int kValue>
  using Constant = std::integral_constant<int, kValue>;

  CERES_GPU_INLINE static constexpr int FirstVariable(int block) {
    int k = 0;
    int first = 0;
    ((first += k++ < block ? kSizes : 0), ...);
    return first;
  }

  CERES_GPU_INLINE static constexpr int BlockOf(int variable) {
    int block = 0;
    while (FirstVariable(block + 1) <= variable) ++block;
    return block;
  }

  template <int N, int kVariable>
  CERES_GPU_INLINE static Dual<N> Variable(const double* const* parameters) {
    constexpr int kBlock = BlockOf(kVariable);
    constexpr int kCoordinate = kVariable - FirstVariable(kBlock);
    return Dual<N>(parameters[kBlock][kCoordinate], kVariable);
  }

  template <int kFirst, int kSize, int... kEntries>
  CERES_GPU_INLINE static void StoreJacobian(const Dual<kNumVariables>* output,
                                             double* jacobian,
                                             Indices<kEntries...>) {
    if (jacobian == nullptr) return;
    ((jacobian[kEntries] =
          output[kEntries / kSize].derivative(kFirst + kEntries % kSize)),
     ...);
  }

  // GCC inlines the functor only into a flattened function that calls it
  // directly and is not itself always_inline.
  template <int N, int... kBlocks, int... kVariables, int... kRows>
#ifdef __CUDA_ARCH__
  CERES_GPU_INLINE
#else
  CERES_GPU_HOST_DEVICE __attribute__((flatten))
#endif
      static bool
      Run(const Functor& functor, const double* const* parameters,
          double* residuals, [[maybe_unused]] double* const* jacobians,
          Indices<kBlocks...>, Indices<kVariables...>, Indices<kRows...>) {
    const Dual<N> input[] = {Variable<N, kVariables>(parameters)...};
    Dual<N> output[] = {
        (static_cast<void>(kRows), Dual<N>(detail::kUnwritten))...};
    if (!functor(input + Constant<FirstVariable(kBlocks)>::value..., output)) {
      return false;
    }
    ((residuals[kRows] = output[kRows].a), ...);
    if constexpr (N > 0) {
      (StoreJacobian<FirstVariable(kBlocks), kSizes>(
           output, jacobians[kBlocks], Upto<kResiduals * kSizes>()),
       ...);
    }
    return true;
  }
};

// For a functor with the Evaluate of a ceres::SizedCostFunction, but no base
// class, and marked so that the device can call it:
//
//   CERES_GPU_HOST_DEVICE bool Evaluate(const double* const* parameters,
//                                       double* residuals,
//                                       double** jacobians) const;
template <class Functor, int kResiduals, int... kSizes>
struct Analytic : detail::EvaluatorShape<Functor, kResiduals, kSizes...> {
  CERES_GPU_INLINE static bool Residuals(const Functor& functor,
                                         const double* const* parameters,
                                         double* residuals) {
    return functor.Evaluate(parameters, residuals, nullptr);
  }

  CERES_GPU_INLINE static bool Jacobians(const Functor& functor,
                                         const double* const* parameters,
                                         double* residuals,
                                         double* const* jacobians) {
    return functor.Evaluate(parameters, residuals,
                            const_cast<double**>(jacobians));
  }
};

}  // namespace ceres_gpu

#endif  // CERES_GPU_AUTODIFF_H_
