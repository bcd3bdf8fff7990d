#include "evaluation/host_evaluator.h"

#include <algorithm>
#include <numeric>

#include "evaluation/cost_function_batch.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

// Enough to balance the threads of a large machine. It is fixed, because the
// chunks set the order of the cost's sum.
constexpr std::int64_t kWantedChunks = 64;
constexpr std::int64_t kMinChunkBlocks = 8;

}  // namespace

HostEvaluator::HostEvaluator(const Program& program, std::vector<Batch> batches)
    : program_(program), batches_(std::move(batches)) {
  std::int64_t num_blocks = 0;
  for (const Batch& batch : batches_) num_blocks += batch.batch->count;
  const std::int64_t max_blocks =
      std::max(kMinChunkBlocks, CeilDiv(num_blocks, kWantedChunks));

  for (int index = 0; index < static_cast<int>(batches_.size()); ++index) {
    const ResidualBatch& batch = *batches_[index].batch;
    const std::int64_t* first_value = batches_[index].jacobian_begin;
    for (std::int64_t begin = 0; begin < batch.count;
         begin = chunks_.back().end) {
      const auto make_chunk = [&](std::int64_t length) {
        return Chunk{index,
                     begin,
                     begin + length,
                     first_value[begin],
                     first_value[begin + length] - first_value[begin],
                     batch.first_residual + begin * batch.num_residuals,
                     length * batch.num_residuals};
      };
      std::int64_t length = std::min(max_blocks, batch.count - begin);
      while (length > 1 && make_chunk(length).num_values() > kMaxChunkValues) {
        length = std::max<std::int64_t>(
            1, length * kMaxChunkValues / make_chunk(length).num_values());
      }
      chunks_.push_back(make_chunk(length));
    }
  }
  costs_.resize(chunks_.size());
}

void HostEvaluator::Begin(detail::Pass pass, const double* x) {
  pass_ = pass;
  for (Batch& batch : batches_) {
    for (std::size_t a = 0; a < batch.arguments.size(); ++a) {
      batch.arguments[a].values =
          x + program_.sets[batch.batch->arguments[a].set].first_value;
    }
  }
}

void HostEvaluator::Evaluate(std::int64_t index, double* jacobian,
                             double* residuals) {
  const Chunk& chunk = chunks_[index];
  const Batch& tables = batches_[chunk.batch];
  const ResidualBatch& batch = *tables.batch;
  const detail::BatchOutput output{
      pass_,      tables.jacobian_begin,      tables.placements,
      jacobian,   chunk.first_jacobian_value, residuals,
      chunk.begin};
  if (batch.functor_type == nullptr) {
    costs_[index] = EvaluateCostFunctions(batch, tables.arguments, output,
                                          chunk.begin, chunk.end);
    return;
  }
  detail::FunctorBatch functors{
      batch.count, tables.functors,        {}, output, batch.losses.data(),
      nullptr,     batch.losses.size() > 1};
  std::copy(tables.arguments.begin(), tables.arguments.end(),
            functors.arguments);
  costs_[index] =
      batch.functor_type->evaluate_on_host(functors, chunk.begin, chunk.end);
}

double HostEvaluator::Cost() const {
  return std::accumulate(costs_.begin(), costs_.end(), 0.0);
}

}  // namespace ceres_gpu::internal
