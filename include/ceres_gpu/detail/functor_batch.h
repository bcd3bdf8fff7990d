// Evaluates the residual blocks of a batch of functors, with every size known
// at compile time. See functor.h for what an evaluator is.

#ifndef CERES_GPU_DETAIL_FUNCTOR_BATCH_H_
#define CERES_GPU_DETAIL_FUNCTOR_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "ceres_gpu/detail/batch.h"

namespace ceres_gpu::detail {

// Keeps a batch small enough to be a kernel's argument.
inline constexpr int kMaxFunctorArguments = 16;

struct FunctorBatch {
  std::int64_t size;
  const void* functors;
  Argument arguments[kMaxFunctorArguments];
  BatchOutput output;
  // Block i has the loss at i * loss_stride: `host_losses` on the host, and
  // `builtin_losses` on the device.
  const ceres::LossFunction* const* host_losses;
  const BuiltinLoss* builtin_losses;
  int loss_stride;
};

template <class Evaluator, class Sizes = typename Evaluator::BlockSizes,
          class Positions = std::make_index_sequence<Sizes::size()>>
struct FunctorBlock;

template <class Evaluator, int... kSizes, std::size_t... kPositions>
struct FunctorBlock<Evaluator, std::integer_sequence<int, kSizes...>,
                    std::index_sequence<kPositions...>> {
  using Functor = typename Evaluator::Functor;
  static constexpr int kNumResiduals = Evaluator::kNumResiduals;
  static constexpr int kNumArguments = sizeof...(kSizes);
  static constexpr int kNumJacobianValues = kNumResiduals * (kSizes + ...);
  static_assert(kNumArguments <= kMaxFunctorArguments,
                "A functor takes at most 16 parameter blocks.");

  // The Jacobian values of the arguments before this one.
  template <std::size_t kPosition>
  static constexpr int kJacobianOffset =
      kNumResiduals*((kPositions < kPosition ? kSizes : 0) + ...);

  // Returns the cost of residual block i, and with kJacobian stores the rest.
#ifdef __CUDACC__
#pragma nv_exec_check_disable  // The loss is a host's or a device's.
#endif
  template <bool kJacobian, class Loss>
  CERES_GPU_INLINE static double Evaluate(const FunctorBatch& batch,
                                          const BatchOutput& output,
                                          std::int64_t i, const Loss& loss) {
    const Functor& functor = static_cast<const Functor*>(batch.functors)[i];
    const std::int32_t indices[] = {batch.arguments[kPositions].indices[i]...};
    const double* const parameters[] = {batch.arguments[kPositions].values +
                                        std::int64_t{indices[kPositions]} *
                                            kSizes...};
    double residuals[kNumResiduals];
    for (double& value : residuals) value = kUnwritten;

    if constexpr (kJacobian) {
      double ambient[kNumJacobianValues];
      for (double& value : ambient) value = kUnwritten;
      double* const jacobians[] = {ambient + kJacobianOffset<kPositions>...};
      if (!Evaluator::Jacobians(functor, parameters, residuals, jacobians))
        return kFailedCost;
      ResidualBlock<kNumResiduals> block(residuals, kNumResiduals);
      const Rho rho = loss(block.squared_norm());
      const LossCorrection correction(block.squared_norm(), rho);
      (block.template StoreJacobian<kSizes>(
           jacobians[kPositions], correction, batch.arguments[kPositions],
           indices[kPositions],
           output.placements[i * kNumArguments + kPositions], output),
       ...);
      block.StoreResiduals(correction, output, i);
      return block.Cost(rho);
    } else {
      if (!Evaluator::Residuals(functor, parameters, residuals))
        return kFailedCost;
      const ResidualBlock<kNumResiduals> block(residuals, kNumResiduals);
      return block.Cost(loss(block.squared_norm()));
    }
  }
};

// Evaluates blocks `begin` to `end` on this thread, and returns their cost.
// Flattening inlines the functor, which lets the compiler drop the derivatives
// that are always zero.
template <class Evaluator>
__attribute__((flatten)) double EvaluateFunctorsOnHost(
    const FunctorBatch& batch, std::int64_t begin, std::int64_t end) {
  using Block = FunctorBlock<Evaluator>;
  const BatchOutput output = batch.output;
  double cost = 0;
  for (std::int64_t i = begin; i < end; ++i) {
    if (!output.Includes(i)) continue;
    const HostLoss loss{batch.host_losses[i * batch.loss_stride]};
    if (output.pass == Pass::kJacobian) {
      cost += Block::template Evaluate<true>(batch, output, i, loss);
    } else {
      cost += Block::template Evaluate<false>(batch, output, i, loss);
    }
  }
  return cost;
}

}  // namespace ceres_gpu::detail

#endif  // CERES_GPU_DETAIL_FUNCTOR_BATCH_H_
