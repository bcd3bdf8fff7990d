#include "evaluation/functor_check.h"

#include <cxxabi.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>

#include "ceres_gpu/detail/device_registry.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

constexpr std::int64_t kMaxSamples = 8;
// Far above rounding and far below a dropped call: relative to the value
// itself, and to the largest that the samples gave.
constexpr double kRelativeTolerance = 1e-6;
constexpr double kScaleTolerance = 1e-9;

// A small batch with no manifold or loss, and room for its results, in one
// block of memory that can be copied to the device as it is.
class Sample {
 public:
  Sample(const Program& program, const ResidualBatch& batch)
      : type_(*batch.functor_type), count_(std::min(batch.count, kMaxSamples)) {
    const std::int64_t width = std::accumulate(
        type_.block_sizes.begin(), type_.block_sizes.end(), std::int64_t{0});
    const std::int64_t block_values = width * type_.num_residuals;
    num_results_ = kNumCosts + count_ * (type_.num_residuals + block_values);
    std::int64_t size = 0;
    const auto reserve = [&](std::int64_t bytes) {
      return std::exchange(size, size + RoundUp(bytes, 64));
    };
    results_ = reserve(num_results_ * sizeof(double));
    functors_ = reserve(count_ * type_.functor_bytes);
    values_ = reserve(count_ * width * sizeof(double));
    indices_ = reserve(count_ * sizeof(std::int32_t));
    jacobian_begin_ = reserve((count_ + 1) * sizeof(std::int64_t));
    placements_ =
        reserve(count_ * batch.num_arguments() * sizeof(detail::Placement));
    loss_ = reserve(sizeof(detail::BuiltinLoss));
    bytes = Buffer<std::byte>(HostMemory(), size);

    std::byte* base = bytes.data();
    std::fill_n(results(base), num_results_, detail::kUnwritten);
    *At<detail::BuiltinLoss>(base, loss_) = {};
    for (std::int64_t i = 0; i <= count_; ++i)
      At<std::int64_t>(base, jacobian_begin_)[i] = i * block_values;
    for (std::int64_t i = 0; i < count_; ++i) {
      const std::int64_t row =
          i * (batch.count - 1) / std::max<std::int64_t>(count_ - 1, 1);
      At<std::int32_t>(base, indices_)[i] = static_cast<std::int32_t>(i);
      CopyAnyMemory(base + functors_ + i * type_.functor_bytes,
                    static_cast<const std::byte*>(batch.functors) +
                        row * type_.functor_bytes,
                    type_.functor_bytes);
      std::int64_t column = 0;
      for (int a = 0; a < batch.num_arguments();
           column += type_.block_sizes[a++]) {
        const ParameterSet& set = program.sets[batch.arguments[a].set];
        std::int32_t index = 0;
        CopyAnyMemory(&index, batch.arguments[a].indices + row, sizeof(index));
        CopyAnyMemory(
            At<double>(base, values_) + column * count_ + i * set.size,
            set.user_block(index), set.size * sizeof(double));
        At<detail::Placement>(base,
                              placements_)[i * batch.num_arguments() + a] =
            detail::Placement(i * block_values + column * type_.num_residuals,
                              set.size);
      }
    }
  }

  // Runs both passes on a copy of `bytes`: evaluate(batch, cost).
  template <class Evaluate>
  void Run(std::byte* base, const Evaluate& evaluate) const {
    static constexpr const ceres::LossFunction* kNoLoss = nullptr;
    double* residuals = results(base) + kNumCosts;
    detail::FunctorBatch batch{
        count_,
        base + functors_,
        {},
        {detail::Pass::kCost, At<std::int64_t>(base, jacobian_begin_),
         At<detail::Placement>(base, placements_),
         residuals + count_ * type_.num_residuals, 0, residuals, 0},
        &kNoLoss,
        At<detail::BuiltinLoss>(base, loss_),
        0};
    const double* values = At<double>(base, values_);
    for (std::size_t a = 0; a < type_.block_sizes.size();
         values += count_ * type_.block_sizes[a++]) {
      batch.arguments[a] = {At<std::int32_t>(base, indices_), values, nullptr,
                            type_.block_sizes[a], type_.block_sizes[a]};
    }
    evaluate(batch, results(base));
    batch.output.pass = detail::Pass::kJacobian;
    evaluate(batch, results(base) + 1);
  }

  // Compares the results in `bytes` with those in another copy.
  bool Agrees(std::byte* other_base) {
    const double* mine = results(bytes.data());
    const double* other = results(other_base);
    // After a failure only the costs mean anything.
    const std::int64_t count = std::isnan(mine[1]) ? kNumCosts : num_results_;
    double scale = 0;
    for (std::int64_t i = kNumCosts; i < count; ++i)
      scale = std::max(scale, std::fabs(mine[i]));
    for (std::int64_t i = 0; i < count; ++i) {
      if (mine[i] == other[i] || (std::isnan(mine[i]) && std::isnan(other[i])))
        continue;
      if (!(std::fabs(mine[i] - other[i]) <=
            kRelativeTolerance * std::fabs(mine[i]) + kScaleTolerance * scale))
        return false;
    }
    return true;
  }

  Buffer<std::byte> bytes;

 private:
  // The results are the two passes' costs, the residuals and the Jacobians.
  static constexpr std::int64_t kNumCosts = 2;

  template <class T>
  static T* At(std::byte* base, std::int64_t offset) {
    return reinterpret_cast<T*>(base + offset);
  }
  double* results(std::byte* base) const { return At<double>(base, results_); }

  const FunctorType& type_;
  const std::int64_t count_;
  std::int64_t num_results_;
  // Offsets in `bytes`.
  std::int64_t results_, functors_, values_, indices_, jacobian_begin_,
      placements_, loss_;
};

}  // namespace

std::string WhyNotOnDevice(DeviceContext& context, const Program& program,
                           const ResidualBatch& batch) {
  const detail::LaunchFunctors launch =
      detail::FindEvaluator(batch.functor_type->evaluator);
  if (launch == nullptr)
    return "it is not registered with CERES_GPU_REGISTER_FUNCTOR";

  Sample sample(program, batch);
  const std::int64_t size = sample.bytes.size();
  Buffer<std::byte> on_device(context, size);
  context.staging().Upload(on_device.data(), sample.bytes.data(), size,
                           context.stream(), 1);
  auto status = cudaSuccess;
  sample.Run(on_device.data(), [&](const detail::FunctorBatch& functors,
                                   double* cost) {
    if (status == cudaSuccess)
      status =
          static_cast<cudaError_t>(launch(functors, cost, context.stream()));
  });
  if (status != cudaSuccess) {
    cudaGetLastError();
    return std::string("its kernel does not start: ") +
           cudaGetErrorString(status);
  }
  sample.Run(sample.bytes.data(), [&](const detail::FunctorBatch& functors,
                                      double* cost) {
    *cost = batch.functor_type->evaluate_on_host(functors, 0, functors.size);
  });
  Buffer<std::byte> from_device(HostMemory(), size);
  context.staging().Download(from_device.data(), on_device.data(), size,
                             context.stream(), 1);
  return sample.Agrees(from_device.data())
             ? ""
             : "its results on the device differ from the host's; it may call "
               "a host-only function";
}

std::string FunctorName(const ResidualBatch& batch) {
  const char* mangled = batch.functor_type->functor.name();
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), &std::free);
  return name ? name.get() : mangled;
}

}  // namespace ceres_gpu::internal
