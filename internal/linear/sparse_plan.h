// Chooses the order and the kind of a sparse Cholesky factorisation, by their
// estimated times.

#ifndef CERES_GPU_INTERNAL_LINEAR_SPARSE_PLAN_H_
#define CERES_GPU_INTERNAL_LINEAR_SPARSE_PLAN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "linear/block_graph.h"
#include "linear/tile_plan.h"

namespace ceres_gpu::internal {

struct SparsePlanOptions {
  // One for each tile size that the processor has.
  std::vector<TileCosts> tile_costs;
  bool allows_cholmod = true;
  // A factorisation that takes longer, or tiles that take more, are of no use.
  double max_seconds = 0;
  std::int64_t max_tile_bytes = 0;
  int num_threads = 1;
};

struct SparsePlan {
  BlockGraph graph;
  double seconds = 0;
  // Without tiles, CHOLMOD factors in this order.
  std::optional<TilePlan> tiles;
  BlockOrder cholmod_order;
};

// No plan is faster for a matrix with this many entries in its lower triangle.
double LeastSparseSeconds(double size, double num_entries,
                          const std::vector<TileCosts>& tile_costs);

std::optional<SparsePlan> PlanSparseCholesky(BlockGraph graph,
                                             const SparsePlanOptions& options);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_LINEAR_SPARSE_PLAN_H_
