#include "program/program.h"

#include <cfloat>
#include <string>

namespace ceres_gpu::internal {
namespace {

// Returns the count before the addition.
std::int32_t Add(std::int32_t* count, std::int64_t more, const char* what) {
  if (more > kMaxCount - *count) {
    throw InvalidProblem("The problem has more than " +
                         std::to_string(kMaxCount) + " " + what +
                         ", which is the limit.");
  }
  return std::exchange(*count, static_cast<std::int32_t>(*count + more));
}

}  // namespace

void Program::Number() {
  for (ParameterSet& set : sets) {
    set.first_block = Add(&num_parameter_blocks, set.count, "parameter blocks");
    set.first_value = Add(&num_values, set.num_values(), "parameters");
  }
  for (ResidualBatch& batch : batches) {
    batch.first_block =
        Add(&num_residual_blocks, batch.count, "residual blocks");
    batch.first_residual =
        Add(&num_residuals, batch.count * batch.num_residuals, "residuals");
    batch.first_slot = Add(&num_slots, batch.count * batch.num_arguments(),
                           "arguments of residual blocks");
  }
}

void Program::AllocateBounds() {
  lower_bounds.resize(num_values, -DBL_MAX);
  upper_bounds.resize(num_values, DBL_MAX);
}

}  // namespace ceres_gpu::internal
