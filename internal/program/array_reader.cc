#include "program/array_reader.h"

#include <algorithm>
#include <sstream>

#include "ceres/manifold.h"

namespace ceres_gpu::internal {
namespace {

template <class... Words>
void Require(bool condition, const Words&... words) {
  if (condition) return;
  std::ostringstream message;
  (message << ... << words);
  throw InvalidProblem(message.str());
}

ParameterSet ReadSet(const ArrayProblem::ParameterArray& array, std::size_t id,
                     ProblemSize* given) {
  const std::int64_t length = array.values.size;
  Require(array.block_size > 0 && length >= 0 && length % array.block_size == 0,
          "Parameter array ", id, " has ", length,
          " values, which is no whole number of blocks of size ",
          array.block_size, ".");
  Require(length <= kMaxCount, "Parameter array ", id, " has ", length,
          " values, and the limit is ", kMaxCount, ".");
  Require(length == 0 || array.values.data != nullptr, "Parameter array ", id,
          " is null.");
  WaitForDeviceOf(array.values.data);

  ParameterSet set;
  set.count = static_cast<std::int32_t>(length / array.block_size);
  set.size = set.tangent_size = array.block_size;
  set.values = array.values.data;
  if (array.manifold != nullptr) {
    Require(array.manifold->AmbientSize() == set.size, "Parameter array ", id,
            " has blocks of size ", set.size,
            ", but its manifold's ambient size is ",
            array.manifold->AmbientSize(), ".");
    set.tangent_size = array.manifold->TangentSize();
  }
  given->parameter_blocks += set.count;
  given->parameters += length;
  given->effective_parameters += std::int64_t{set.count} * set.tangent_size;

  if (array.is_constant) set.tangent_size = 0;
  if (array.manifold != nullptr && set.tangent_size > 0)
    set.manifolds = {array.manifold};
  for (const std::int64_t block : array.constant_blocks) {
    Require(block >= 0 && block < set.count, "Parameter array ", id, " has ",
            set.count, " blocks, so block ", block, " cannot be set constant.");
    set.constant_blocks.push_back(static_cast<std::int32_t>(block));
  }
  std::sort(set.constant_blocks.begin(), set.constant_blocks.end());
  return set;
}

ResidualBatch ReadBatch(const ArrayProblem::ResidualArray& array,
                        std::size_t id, const std::vector<ParameterSet>& sets) {
  const std::vector<int>& sizes = array.type->block_sizes;
  Require(array.size >= 0 && array.size <= kMaxCount, "Residual array ", id,
          " has ", array.size, " functors, and the limit is ", kMaxCount, ".");
  Require(array.size == 0 || array.functors != nullptr, "Residual array ", id,
          " has null functors.");
  Require(array.arguments.size() == sizes.size(), "Residual array ", id,
          " has ", array.arguments.size(),
          " index arrays, but its functor takes ", sizes.size(),
          " parameter blocks.");
  WaitForDeviceOf(array.functors);

  ResidualBatch batch;
  batch.count = array.size;
  batch.num_residuals = array.type->num_residuals;
  batch.functor_type = array.type;
  batch.functors = array.functors;
  batch.losses = Buffer<const ceres::LossFunction*>(HostMemory(), 1);
  *batch.losses.data() = array.loss;
  for (std::size_t position = 0; position < sizes.size(); ++position) {
    const ArrayProblem::Argument& argument = array.arguments[position];
    const int set = argument.parameters.index;
    const std::string name = "Argument " + std::to_string(position) +
                             " of residual array " + std::to_string(id);
    Require(set >= 0 && set < static_cast<int>(sets.size()), name,
            " names a parameter array that is not of this problem.");
    Require(sets[set].size == sizes[position], name, " has blocks of size ",
            sets[set].size, ", but the functor takes ", sizes[position], ".");
    Require(argument.indices.size == array.size, name, " has ",
            argument.indices.size, " indices, but there are ", array.size,
            " functors.");
    Require(array.size == 0 || argument.indices.data != nullptr, name,
            " has null indices.");
    WaitForDeviceOf(argument.indices.data);
    batch.arguments.push_back({set, argument.indices.data});
  }
  return batch;
}

void ReadBounds(const ArrayProblem::ParameterArray& array, std::size_t id,
                Program* program) {
  const ParameterSet& set = program->sets[id];
  for (const ArrayProblem::Bound& bound : array.bounds) {
    Require(bound.block >= 0 && bound.block < set.count &&
                bound.coordinate >= 0 && bound.coordinate < set.size,
            "Parameter array ", id, " has no coordinate ", bound.coordinate,
            " of block ", bound.block, " to bound.");
    const std::int64_t offset = bound.block * set.size + bound.coordinate;
    const bool is_constant =
        set.tangent_size == 0 ||
        std::binary_search(set.constant_blocks.begin(),
                           set.constant_blocks.end(), bound.block);
    double value = 0;
    if (is_constant) CopyAnyMemory(&value, set.values + offset, sizeof(value));
    Require(AreBoundsFeasible(is_constant, value, bound.lower, bound.upper),
            "Coordinate ", bound.coordinate, " of block ", bound.block,
            " of parameter array ", id, " has infeasible bounds [", bound.lower,
            ", ", bound.upper, "].");
    if (is_constant) continue;
    program->AllocateBounds();
    program->lower_bounds[set.first_value + offset] = bound.lower;
    program->upper_bounds[set.first_value + offset] = bound.upper;
  }
}

// Two arrays over the same memory would be solved as if they were distinct.
void RequireDisjoint(const std::vector<ParameterSet>& sets) {
  std::vector<std::pair<const double*, std::size_t>> starts;
  for (std::size_t id = 0; id < sets.size(); ++id) {
    if (sets[id].count > 0) starts.emplace_back(sets[id].values, id);
  }
  std::sort(starts.begin(), starts.end());
  for (std::size_t i = 1; i < starts.size(); ++i) {
    const auto [start, id] = starts[i - 1];
    Require(start + sets[id].num_values() <= starts[i].first,
            "Parameter arrays ", id, " and ", starts[i].second, " overlap.");
  }
}

}  // namespace

Program ReadArrays(const ArrayProblem& problem) {
  Require(!problem.saw_unknown_id(),
          "A setter was given a parameter array that is not of this problem.");
  Program program;
  for (const auto& array : problem.parameter_arrays()) {
    program.sets.push_back(
        ReadSet(array, program.sets.size(), &program.given_size));
  }
  RequireDisjoint(program.sets);
  for (const auto& array : problem.residual_arrays()) {
    program.batches.push_back(
        ReadBatch(array, program.batches.size(), program.sets));
  }
  program.Number();
  program.given_size.residual_blocks = program.num_residual_blocks;
  program.given_size.residuals = program.num_residuals;
  for (std::size_t id = 0; id < program.sets.size(); ++id)
    ReadBounds(problem.parameter_arrays()[id], id, &program);
  return program;
}

}  // namespace ceres_gpu::internal
