#include "evaluation/cost_function_batch.h"

#include <algorithm>

#include "platform/vector_dispatch.h"

namespace ceres_gpu::internal {
namespace {

using detail::kDynamic;

// Each cost function is an object of its own somewhere on the heap.
constexpr int kPrefetchDistance = 8;

template <int kNumResiduals>
class BatchEvaluation {
 public:
  BatchEvaluation(const ResidualBatch& batch,
                  const std::vector<detail::Argument>& arguments,
                  const detail::BatchOutput& output)
      : batch_(batch),
        arguments_(arguments),
        output_(output),
        parameters_(arguments.size()),
        jacobians_(arguments.size()) {
    std::int64_t num_columns = 1;
    for (const detail::Argument& argument : arguments)
      num_columns +=
          wants_jacobian() && argument.tangent_size > 0 ? argument.size : 0;
    outputs_.resize(num_columns * batch.num_residuals);
    // A set is wholly constant or wholly variable wherever there are cost
    // functions.
    double* next = outputs_.data() + batch.num_residuals;
    for (std::size_t a = 0; a < arguments.size(); ++a) {
      if (!wants_jacobian() || arguments[a].tangent_size == 0) continue;
      jacobians_[a] = std::exchange(
          next, next + std::int64_t{arguments[a].size} * batch.num_residuals);
    }
  }

  double Evaluate(std::int64_t i) {
    const std::size_t num_arguments = arguments_.size();
    for (std::size_t a = 0; a < num_arguments; ++a) {
      parameters_[a] =
          arguments_[a].values +
          std::int64_t{arguments_[a].indices[i]} * arguments_[a].size;
    }
    std::fill(outputs_.begin(), outputs_.end(), detail::kUnwritten);
    if (!batch_.cost_functions.data()[i]->Evaluate(
            parameters_.data(), outputs_.data(),
            wants_jacobian() ? jacobians_.data() : nullptr)) {
      return detail::kFailedCost;
    }
    detail::ResidualBlock<kNumResiduals> block(outputs_.data(),
                                               batch_.num_residuals);
    const detail::Rho rho =
        detail::HostLoss{batch_.losses.data()[i]}(block.squared_norm());
    if (!wants_jacobian()) return block.Cost(rho);

    const detail::LossCorrection correction(block.squared_norm(), rho);
    for (std::size_t a = 0; a < num_arguments; ++a) {
      const detail::Argument& argument = arguments_[a];
      const auto store = [&](auto size) {
        block.template StoreJacobian<size()>(
            jacobians_[a], correction, argument, argument.indices[i],
            output_.placements[i * num_arguments + a], output_);
      };
      WithCommonSize(argument.size, store);
    }
    block.StoreResiduals(correction, output_, i);
    return block.Cost(rho);
  }

 private:
  bool wants_jacobian() const {
    return output_.pass == detail::Pass::kJacobian;
  }

  // Loops this short spend most of their time starting, unless they are
  // unrolled.
  template <int kSize = kNumResiduals == kDynamic ? 0 : 10, class Body>
  static void WithCommonSize(int size, const Body& body) {
    if constexpr (kSize == 0) {
      body(std::integral_constant<int, kDynamic>());
    } else {
      size == kSize ? body(std::integral_constant<int, kSize>())
                    : WithCommonSize<kSize - 1>(size, body);
    }
  }

  const ResidualBatch& batch_;
  const std::vector<detail::Argument>& arguments_;
  const detail::BatchOutput output_;
  std::vector<const double*> parameters_;
  std::vector<double*> jacobians_;
  // The residuals, then the Jacobians.
  std::vector<double> outputs_;
};

template <int kNumResiduals>
double EvaluateRange(const ResidualBatch& batch,
                     const std::vector<detail::Argument>& arguments,
                     const detail::BatchOutput& output, std::int64_t begin,
                     std::int64_t end) {
  BatchEvaluation<kNumResiduals> evaluation(batch, arguments, output);
  double cost = 0;
  RunVectorized<4>([&](auto) {
    for (std::int64_t i = begin; i < end; ++i) {
      __builtin_prefetch(batch.cost_functions
                             .data()[std::min(i + kPrefetchDistance, end - 1)]);
      if (output.Includes(i)) cost += evaluation.Evaluate(i);
    }
  });
  return cost;
}

}  // namespace

double EvaluateCostFunctions(const ResidualBatch& batch,
                             const std::vector<detail::Argument>& arguments,
                             const detail::BatchOutput& output,
                             std::int64_t begin, std::int64_t end) {
  return batch.num_residuals == 2
             ? EvaluateRange<2>(batch, arguments, output, begin, end)
             : EvaluateRange<kDynamic>(batch, arguments, output, begin, end);
}

}  // namespace ceres_gpu::internal
