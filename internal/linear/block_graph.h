// The pattern of a symmetric block matrix, as a graph in host memory.

#ifndef CERES_GPU_INTERNAL_LINEAR_BLOCK_GRAPH_H_
#define CERES_GPU_INTERNAL_LINEAR_BLOCK_GRAPH_H_

#include <cstdint>
#include <vector>

namespace ceres_gpu::internal {

// Blocks in the order of their elimination.
using BlockOrder = std::vector<std::int32_t>;

class BlockGraph {
 public:
  struct Neighbors {
    const std::int32_t* begin() const { return first; }
    const std::int32_t* end() const { return last; }
    std::int64_t size() const { return last - first; }

    const std::int32_t* first;
    const std::int32_t* last;
  };

  // `keys` has i << column_bits | j for each block (i, j), i <= j, in order.
  BlockGraph(std::vector<std::int32_t> column_begin,
             const std::vector<std::uint64_t>& keys, int column_bits);

  std::int32_t num_blocks() const {
    return static_cast<std::int32_t>(column_begin_.size()) - 1;
  }
  std::int32_t num_columns() const { return column_begin_.back(); }
  std::int64_t num_edges() const { return neighbor_begin_.back() / 2; }

  std::int32_t first_column(std::int32_t block) const {
    return column_begin_[block];
  }
  int width(std::int32_t block) const {
    return column_begin_[block + 1] - column_begin_[block];
  }

  // In increasing order, without the block itself.
  Neighbors neighbors(std::int32_t block) const {
    return {neighbors_.data() + neighbor_begin_[block],
            neighbors_.data() + neighbor_begin_[block + 1]};
  }
  // Those above the block.
  Neighbors later_neighbors(std::int32_t block) const;

 private:
  std::vector<std::int32_t> column_begin_;
  std::vector<std::int64_t> neighbor_begin_;
  std::vector<std::int32_t> neighbors_;
};

// By element of a permutation: where it stands.
std::vector<std::int32_t> Ranks(const std::vector<std::int32_t>& order);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_LINEAR_BLOCK_GRAPH_H_
