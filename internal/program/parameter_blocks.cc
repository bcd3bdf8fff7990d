#include "program/parameter_blocks.h"

#include <algorithm>
#include <cfloat>
#include <map>
#include <sstream>
#include <tuple>

#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

constexpr std::int64_t kBlocksPerTask = 1024;

ParameterBlocks::Block ReadBlock(const ceres::Problem& problem,
                                 const double* values) {
  ParameterBlocks::Block block{};
  block.size = problem.ParameterBlockSize(values);
  block.manifold = problem.GetManifold(values);
  block.given_tangent_size = block.manifold == nullptr
                                 ? block.size
                                 : problem.ParameterBlockTangentSize(values);
  block.is_constant =
      block.given_tangent_size == 0 || problem.IsParameterBlockConstant(values);
  if (block.is_constant) block.manifold = nullptr;
  block.is_valid = true;
  for (int i = 0; i < block.size; ++i) {
    const double lower = problem.GetParameterLowerBound(values, i);
    const double upper = problem.GetParameterUpperBound(values, i);
    block.has_bounds |=
        !block.is_constant && (lower > -DBL_MAX || upper < DBL_MAX);
    block.is_valid &=
        detail::IsUsable(values[i]) &&
        AreBoundsFeasible(block.is_constant, values[i], lower, upper);
  }
  return block;
}

std::string DescribeInvalidBlock(const ceres::Problem& problem,
                                 const double* values,
                                 const ParameterBlocks::Block& block) {
  std::ostringstream message;
  message << "ParameterBlock: " << values << " with size " << block.size
          << " has at least one ";
  for (int i = 0; i < block.size; ++i) {
    const double lower = problem.GetParameterLowerBound(values, i);
    const double upper = problem.GetParameterUpperBound(values, i);
    if (!detail::IsUsable(values[i])) {
      message << "invalid value: coordinate " << i << " is " << values[i]
              << ".";
      break;
    }
    if (!AreBoundsFeasible(block.is_constant, values[i], lower, upper)) {
      message << "infeasible " << (block.is_constant ? "value" : "bound")
              << ": coordinate " << i << " is " << values[i]
              << ", with bounds [" << lower << ", " << upper << "].";
      break;
    }
  }
  return message.str();
}

}  // namespace

ParameterBlocks::ParameterBlocks(const ceres::Problem& problem,
                                 int num_threads) {
  problem.GetParameterBlocks(&addresses_);
  blocks_ = Buffer<Block>(HostMemory(), size());
  ParallelForRanges(num_threads, size(), kBlocksPerTask,
                    [&](std::int64_t begin, std::int64_t end) {
                      for (std::int64_t i = begin; i < end; ++i)
                        blocks_.data()[i] = ReadBlock(problem, addresses_[i]);
                    });

  while ((std::uint64_t{1} << (64 - hash_shift_)) < 2 * addresses_.size())
    --hash_shift_;
  buckets_.assign(std::size_t{1} << (64 - hash_shift_), -1);
  std::map<std::tuple<int, int, bool>, int> kinds;
  for (std::int32_t i = 0; i < size(); ++i) {
    Block& block = blocks_.data()[i];
    if (!block.is_valid)
      throw InvalidProblem(DescribeInvalidBlock(problem, addresses_[i], block));
    const int tangent_size = block.is_constant ? 0 : block.given_tangent_size;
    block.kind =
        kinds
            .try_emplace({block.size, tangent_size, block.manifold != nullptr},
                         kinds.size())
            .first->second;
    std::size_t bucket = FirstBucket(addresses_[i]);
    while (buckets_[bucket] >= 0) bucket = (bucket + 1) & (buckets_.size() - 1);
    buckets_[bucket] = i;
  }
  num_kinds_ = static_cast<int>(kinds.size());
}

}  // namespace ceres_gpu::internal
