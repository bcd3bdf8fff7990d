// Orders of elimination that keep neighbouring cameras together, as square
// tiles need. Minimum degree, which scatters them, is in cholmod_cholesky.h.

#ifndef CERES_GPU_INTERNAL_LINEAR_BLOCK_ORDERINGS_H_
#define CERES_GPU_INTERNAL_LINEAR_BLOCK_ORDERINGS_H_

#include <cstdint>
#include <vector>

#include "linear/block_graph.h"

namespace ceres_gpu::internal {

// An order in which each subtree of the elimination tree is contiguous, and the
// largest of its siblings comes first.
struct EliminationTree {
  BlockOrder order;
  // By place in the order. A root's parent is the number of blocks.
  std::vector<std::int32_t> parent;
  std::vector<std::int32_t> subtree_size;
};

// The result has the same fill as `order`.
EliminationTree PostOrder(const BlockGraph& graph, const BlockOrder& order);

// Maximum cardinality search, reversed (Tarjan and Yannakakis, 1984). It has no
// fill where tracks are intervals of a sequence, and puts last the blocks that
// meet all others, such as shared intrinsics.
BlockOrder SweepOrder(const BlockGraph& graph);

// Nested dissection along a sweep: cuts it into up to 2^depth pieces that can
// be eliminated at the same time, at the price of more fill.
BlockOrder Dissect(const BlockGraph& graph, const BlockOrder& sweep, int depth);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_LINEAR_BLOCK_ORDERINGS_H_
