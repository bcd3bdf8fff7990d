// What a ceres::Problem knows about its parameter blocks. Each of its getters
// is a look-up in a tree, so they are called once a block, in parallel.

#ifndef CERES_GPU_INTERNAL_PROGRAM_PARAMETER_BLOCKS_H_
#define CERES_GPU_INTERNAL_PROGRAM_PARAMETER_BLOCKS_H_

#include <cstdint>
#include <vector>

#include "ceres/problem.h"
#include "program/program.h"

namespace ceres_gpu::internal {

// Blocks are numbered by address here, which must not reach any result.
class ParameterBlocks {
 public:
  struct Block {
    const ceres::Manifold* manifold;  // Null if the block is constant.
    int size;
    int given_tangent_size;
    bool is_constant;
    bool has_bounds;
    bool is_valid;
    // Equal for blocks that can share a ParameterSet.
    int kind;
  };

  // Throws InvalidProblem for an unusable value or infeasible bounds.
  ParameterBlocks(const ceres::Problem& problem, int num_threads);

  std::int32_t size() const {
    return static_cast<std::int32_t>(addresses_.size());
  }
  int num_kinds() const { return num_kinds_; }
  double* address(std::int32_t block) const { return addresses_[block]; }
  const Block& operator[](std::int32_t block) const {
    return blocks_.data()[block];
  }

  // The block at this address, or -1.
  std::int32_t Find(const double* address) const {
    for (std::size_t bucket = FirstBucket(address);;
         bucket = (bucket + 1) & (buckets_.size() - 1)) {
      const std::int32_t block = buckets_[bucket];
      if (block < 0 || addresses_[block] == address) return block;
    }
  }

 private:
  std::size_t FirstBucket(const double* address) const {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    return reinterpret_cast<std::uintptr_t>(address) * kGoldenRatio >>
           hash_shift_;
  }

  std::vector<double*> addresses_;
  Buffer<Block> blocks_;
  int num_kinds_ = 0;
  // Open addressing: std::unordered_map takes longer to build than a GPU solve.
  std::vector<std::int32_t> buckets_;
  int hash_shift_ = 63;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PROGRAM_PARAMETER_BLOCKS_H_
