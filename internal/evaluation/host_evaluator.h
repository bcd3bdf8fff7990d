// Evaluates batches on host threads, in chunks. A chunk's Jacobian values and
// residuals are each one range, which the caller may put anywhere.

#ifndef CERES_GPU_INTERNAL_EVALUATION_HOST_EVALUATOR_H_
#define CERES_GPU_INTERNAL_EVALUATION_HOST_EVALUATOR_H_

#include <cstdint>
#include <vector>

#include "program/program.h"

namespace ceres_gpu::internal {

class HostEvaluator {
 public:
  // A batch and its tables, in host memory.
  struct Batch {
    const ResidualBatch* batch;
    const void* functors;
    // Their `values` are filled in from the point.
    std::vector<detail::Argument> arguments;
    const std::int64_t* jacobian_begin;
    const detail::Placement* placements;
  };

  struct Chunk {
    std::int64_t num_values() const {
      return num_jacobian_values + num_residuals;
    }

    int batch;
    std::int64_t begin;
    std::int64_t end;
    std::int64_t first_jacobian_value;
    std::int64_t num_jacobian_values;
    std::int64_t first_residual;
    std::int64_t num_residuals;
  };

  // Only a chunk of one residual block has more than kMaxChunkValues.
  static constexpr std::int64_t kMaxChunkValues = 1 << 17;

  HostEvaluator(const Program& program, std::vector<Batch> batches);

  const std::vector<Chunk>& chunks() const { return chunks_; }
  std::int64_t num_chunks() const {
    return static_cast<std::int64_t>(chunks_.size());
  }

  // Sets the state vector and the pass for the calls that follow.
  void Begin(detail::Pass pass, const double* x);
  // Threads may call this at once for different chunks. The two arrays are the
  // chunk's own ranges, and are needed only for the Jacobian pass.
  void Evaluate(std::int64_t chunk, double* jacobian, double* residuals);
  // The sum over the chunks.
  double Cost() const;

 private:
  const Program& program_;
  std::vector<Batch> batches_;
  std::vector<Chunk> chunks_;
  std::vector<double> costs_;
  detail::Pass pass_ = detail::Pass::kCost;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_EVALUATION_HOST_EVALUATOR_H_
