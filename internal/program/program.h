// The one form that every kind of problem is lowered to: sets of parameter
// blocks of one size, and batches of residual blocks of one shape.
//
// Blocks are numbered through the sets, and their values stand in that order in
// the state vector. Residual blocks are numbered through the batches. A Program
// points to the user's memory and objects, and lives for one solve.

#ifndef CERES_GPU_INTERNAL_PROGRAM_PROGRAM_H_
#define CERES_GPU_INTERNAL_PROGRAM_PROGRAM_H_

#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <vector>

#include "ceres_gpu/functor.h"
#include "platform/memory.h"

namespace ceres {
class EvaluationCallback;
class Manifold;
}  // namespace ceres

namespace ceres_gpu::internal {

// The most parameters, residuals, or arguments summed over the residual blocks.
inline constexpr std::int64_t kMaxCount =
    std::numeric_limits<std::int32_t>::max() - 1;

// A larger block stays in the reduced system, since one thread factors each
// eliminated block.
inline constexpr int kMaxEliminatedSize = 32;

// The solve ends in FAILURE with this message.
struct InvalidProblem : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The problem goes to ceres::Solve, for this reason.
struct LeftToCeres : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct ParameterSet {
  std::int64_t num_values() const { return std::int64_t{count} * size; }
  bool has_manifold() const { return !manifolds.empty(); }
  const ceres::Manifold* manifold(std::int64_t block) const {
    return manifolds[manifolds.size() == 1 ? 0 : block];
  }
  // The user's memory for a block.
  double* user_block(std::int64_t block) const {
    return values != nullptr ? values + block * size : blocks[block];
  }

  std::int32_t count = 0;
  int size = 0;
  int tangent_size = 0;  // 0 if every block is constant.
  // One array, in host or device memory; or else the blocks, on the host.
  double* values = nullptr;
  std::vector<double*> blocks;
  // None, one for all, or one for each block.
  std::vector<const ceres::Manifold*> manifolds;
  std::vector<std::int32_t> constant_blocks;

  std::int32_t first_block = 0;
  std::int32_t first_value = 0;
};

struct ResidualBatch {
  struct Argument {
    int set;
    const std::int32_t* indices;  // In host or device memory.
  };

  int num_arguments() const { return static_cast<int>(arguments.size()); }

  std::int64_t count = 0;
  int num_residuals = 0;
  std::vector<Argument> arguments;
  // Functors of one type, in host or device memory; or else cost functions.
  const FunctorType* functor_type = nullptr;
  const void* functors = nullptr;
  Buffer<const ceres::CostFunction*> cost_functions;
  // One for all, or one for each block. Null is no loss.
  Buffer<const ceres::LossFunction*> losses;

  // What `indices` and `functors` point to, unless they are the user's.
  Buffer<std::int32_t> index_storage;
  Buffer<std::byte> functor_storage;

  std::int32_t first_block = 0;
  std::int32_t first_residual = 0;
  std::int32_t first_slot = 0;  // A slot is one argument of one residual block.
};

// The sizes that a summary reports.
struct ProblemSize {
  std::int64_t parameter_blocks = 0;
  std::int64_t parameters = 0;
  std::int64_t effective_parameters = 0;
  std::int64_t residual_blocks = 0;
  std::int64_t residuals = 0;
};

struct Program {
  // Numbers the blocks and values. Throws InvalidProblem past kMaxCount.
  void Number();

  // Makes every value unbounded, so that single bounds can be set.
  void AllocateBounds();

  std::vector<ParameterSet> sets;
  std::vector<ResidualBatch> batches;
  // By value of the state; empty if no variable block has a bound.
  std::vector<double> lower_bounds;
  std::vector<double> upper_bounds;
  // By block, whether the user's ordering eliminates it; empty to let us
  // choose.
  std::vector<std::uint8_t> eliminated;
  // The sizes of the groups of that ordering, without the dropped blocks.
  std::vector<int> ordering_group_sizes;
  ceres::EvaluationCallback* evaluation_callback = nullptr;

  // As the user gave it, with constant and unused blocks.
  ProblemSize given_size;
  std::int32_t num_parameter_blocks = 0;
  std::int32_t num_values = 0;
  std::int32_t num_residual_blocks = 0;
  std::int32_t num_residuals = 0;
  std::int32_t num_slots = 0;
};

// Whether a block with this value and these bounds can be solved for. A
// constant block must lie within its bounds, and a variable one needs room
// between them.
inline bool AreBoundsFeasible(bool is_constant, double value, double lower,
                              double upper) {
  return is_constant ? lower <= value && value <= upper : lower < upper;
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PROGRAM_PROGRAM_H_
