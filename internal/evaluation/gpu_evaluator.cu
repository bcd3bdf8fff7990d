// The Evaluator of a GPU solve. Registered functors run as kernels. Meanwhile
// host threads evaluate all else, and stream each chunk to the device as they
// finish it.

#include <algorithm>
#include <atomic>
#include <optional>

#include "ceres_gpu/detail/device_registry.h"
#include "evaluation/evaluator.h"
#include "evaluation/functor_check.h"
#include "program/builtin_losses.h"

namespace ceres_gpu::internal::cuda {
namespace {

static_assert(HostEvaluator::kMaxChunkValues * sizeof(double) <=
              StagingRing::kSlotBytes);

constexpr std::int64_t kLossesPerTask = 16384;

// One loss if all are alike, and otherwise one a block. Either all of a batch's
// losses are built in, or none is, and then this is empty.
std::vector<detail::BuiltinLoss> RecognizeLosses(const ResidualBatch& batch,
                                                 int num_threads) {
  const ceres::LossFunction* const* functions = batch.losses.data();
  const std::optional<detail::BuiltinLoss> first = RecognizeLoss(functions[0]);
  if (!first) return {};
  std::atomic<bool> are_alike = true;
  ParallelForRanges(num_threads, batch.losses.size(), kLossesPerTask,
                    [&](std::int64_t begin, std::int64_t end) {
                      for (std::int64_t i = begin; i < end && are_alike; ++i) {
                        if (functions[i] == functions[0]) continue;
                        const detail::BuiltinLoss loss =
                            RecognizeLoss(functions[i]).value();
                        if (loss.kind != first->kind || loss.a != first->a ||
                            loss.b != first->b)
                          are_alike = false;
                      }
                    });
  if (are_alike) return {*first};
  std::vector<detail::BuiltinLoss> losses(batch.losses.size());
  ParallelForRanges(num_threads, batch.losses.size(), kLossesPerTask,
                    [&](std::int64_t begin, std::int64_t end) {
                      for (std::int64_t i = begin; i < end; ++i)
                        losses[i] = RecognizeLoss(functions[i]).value();
                    });
  return losses;
}

Pending<double> Sum(Executor& executor, const Buffer<double>& terms) {
  const double* term = terms.data();
  return executor.Reduce<double>(
      terms.size(), [=] __device__(std::int64_t i) { return term[i]; });
}

class GpuEvaluator final : public Evaluator {
 public:
  GpuEvaluator(Executor& executor, const Program& program,
               const Structure& structure, const ParameterSpace& space)
      : executor_(executor),
        program_(program),
        structure_(structure),
        space_(space) {
    std::vector<HostEvaluator::Batch> host_batches;
    for (std::size_t index = 0; index < program.batches.size(); ++index) {
      const ResidualBatch& batch = program.batches[index];
      if (batch.count == 0 ||
          (batch.functor_type != nullptr && TryOnDevice(index)))
        continue;
      host_batches.push_back(
          host_tables_.Add(executor, program, structure, space, batch));
    }
    partial_costs_ = Allocate<double>(executor, num_partial_costs_);
    if (host_batches.empty()) return;
    host_evaluator_.emplace(program, std::move(host_batches));
    x_on_host_ = Buffer<double>(HostMemory(), program.num_values);
    executor.context()->staging().Reserve(
        static_cast<int>(std::min<std::int64_t>(
            executor.num_threads(), host_evaluator_->num_chunks())));
  }

  void Start(detail::Pass pass, const double* x, bool is_new_point,
             Linearization* result) override {
    if (host_evaluator_ && is_new_point)
      executor_.Export(x_on_host_.data(), x, x_on_host_.bytes());
    for (const DeviceBatch& batch : device_batches_)
      Launch(batch, pass, x, result);
    if (!device_batches_.empty()) device_cost_ = Sum(executor_, partial_costs_);
    if (!host_evaluator_) return;
    host_evaluator_->Begin(pass, x_on_host_.data());
    if (pass == detail::Pass::kJacobian) return StreamJacobian(result);
    ParallelFor(executor_.num_threads(), host_evaluator_->num_chunks(),
                [&](std::int64_t chunk, int) {
                  host_evaluator_->Evaluate(chunk, nullptr, nullptr);
                });
  }

  double Cost() const override {
    return (host_evaluator_ ? host_evaluator_->Cost() : 0) +
           (device_cost_ ? device_cost_->Get() : 0);
  }

 private:
  struct DeviceBatch {
    std::size_t index;
    detail::LaunchFunctors launch;
    Borrowed<std::byte> functors;
    Buffer<detail::BuiltinLoss> losses;
    std::int64_t first_partial_cost;
  };

  bool TryOnDevice(std::size_t index) {
    const ResidualBatch& batch = program_.batches[index];
    const std::vector<detail::BuiltinLoss> losses =
        RecognizeLosses(batch, executor_.num_threads());
    const std::string reason =
        losses.empty() ? "its loss is not one of Ceres's basic ones"
                       : WhyNotOnDevice(*executor_.context(), program_, batch);
    if (!reason.empty()) {
      const std::string line = FunctorName(batch) + ": " + reason;
      if (std::count(host_evaluation_reasons.begin(),
                     host_evaluation_reasons.end(), line) == 0)
        host_evaluation_reasons.push_back(line);
      return false;
    }
    device_batches_.push_back(
        {index, detail::FindEvaluator(batch.functor_type->evaluator),
         BorrowForKernels(executor_,
                          static_cast<const std::byte*>(batch.functors),
                          batch.count * batch.functor_type->functor_bytes),
         ToBuffer(executor_, losses), num_partial_costs_});
    num_partial_costs_ +=
        CeilDiv(batch.count, detail::kResidualBlocksPerPartialCost);
    num_residual_blocks_on_device += batch.count;
    return true;
  }

  void Launch(const DeviceBatch& device_batch, detail::Pass pass,
              const double* x, Linearization* result) {
    const ResidualBatch& batch = program_.batches[device_batch.index];
    detail::BatchOutput output{
        pass,
        structure_.jacobian_begin.data() + batch.first_block,
        structure_.placements.data() + batch.first_slot,
        nullptr,
        0,
        nullptr,
        0};
    if (pass == detail::Pass::kJacobian) {
      output.jacobian = result->jacobian.data();
      output.residuals = result->residuals.data() + batch.first_residual;
    }
    detail::FunctorBatch functors{batch.count,
                                  device_batch.functors.data,
                                  {},
                                  output,
                                  nullptr,
                                  device_batch.losses.data(),
                                  device_batch.losses.size() > 1};
    for (int a = 0; a < batch.num_arguments(); ++a) {
      const ParameterSet& set = program_.sets[batch.arguments[a].set];
      functors.arguments[a] = {structure_.indices[device_batch.index][a].data,
                               x + set.first_value,
                               space_.plus_jacobians(batch.arguments[a].set),
                               set.size, set.tangent_size};
    }
    Check(static_cast<cudaError_t>(device_batch.launch(
              functors, partial_costs_.data() + device_batch.first_partial_cost,
              executor_.stream())),
          "a functor's kernel");
  }

  void StreamJacobian(Linearization* result) {
    const bool writes_all =
        !structure_.has_gaps() &&
        structure_.reduced_size.residual_blocks == program_.num_residual_blocks;
    executor_.context()->staging().ForEachChunk(
        executor_.num_threads(), host_evaluator_->num_chunks(),
        executor_.stream(), [&](std::int64_t index, int, std::byte* slot) {
          const HostEvaluator::Chunk& chunk = host_evaluator_->chunks()[index];
          Buffer<double> oversize(
              HostMemory(), chunk.num_values() > HostEvaluator::kMaxChunkValues
                                ? chunk.num_values()
                                : 0);
          double* jacobian = oversize.empty() ? reinterpret_cast<double*>(slot)
                                              : oversize.data();
          double* residuals = jacobian + chunk.num_jacobian_values;
          if (!writes_all) std::fill_n(jacobian, chunk.num_values(), 0.0);
          host_evaluator_->Evaluate(index, jacobian, residuals);
          executor_.Copy(result->jacobian.data() + chunk.first_jacobian_value,
                         jacobian, chunk.num_jacobian_values * sizeof(double));
          executor_.Copy(result->residuals.data() + chunk.first_residual,
                         residuals, chunk.num_residuals * sizeof(double));
        });
  }

  Executor& executor_;
  const Program& program_;
  const Structure& structure_;
  const ParameterSpace& space_;

  std::vector<DeviceBatch> device_batches_;
  std::int64_t num_partial_costs_ = 0;
  Buffer<double> partial_costs_;
  std::optional<Pending<double>> device_cost_;

  HostTables host_tables_;
  std::optional<HostEvaluator> host_evaluator_;
  Buffer<double> x_on_host_;
};

}  // namespace

std::unique_ptr<Evaluator> Evaluator::Create(Executor& executor,
                                             const Program& program,
                                             const Structure& structure,
                                             const ParameterSpace& space) {
  return std::make_unique<GpuEvaluator>(executor, program, structure, space);
}

}  // namespace ceres_gpu::internal::cuda
