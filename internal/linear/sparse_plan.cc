#include "linear/sparse_plan.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linear/block_orderings.h"
#include "linear/cholmod_cholesky.h"
#include "platform/memory.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

// A piece of a dissection should have at least this many columns.
constexpr std::int32_t kMinPieceColumns = 256;
constexpr int kMaxDissectionDepth = 7;

// Minimum degree is tried only if it takes less time than one factorisation in
// the best other order.
constexpr double kMinimumDegreeSecondsPerEdge = 4e-8;

// One core of 2023.
constexpr double kCholmodSecondsPerOperation = 4e-11;
constexpr double kCholmodSecondsPerEntry = 1.5e-8;

// Replaces `best` by the fastest outline of any order and tile size, if that is
// faster. Of equals, the first wins.
template <class MakeOrder>
void KeepFastest(const BlockGraph& graph, const SparsePlanOptions& options,
                 int num_orders, const MakeOrder& make_order,
                 std::optional<TileOutline>* best) {
  const auto num_sizes = static_cast<int>(options.tile_costs.size());
  const double max_seconds = *best ? (*best)->seconds : options.max_seconds;
  std::vector<std::optional<TileOutline>> outlines(std::int64_t{num_orders} *
                                                   num_sizes);
  ParallelFor(options.num_threads, static_cast<std::int64_t>(outlines.size()),
              [&](std::int64_t i, int) {
                outlines[i] = OutlineTiles(
                    graph, make_order(static_cast<int>(i / num_sizes)),
                    options.tile_costs[i % num_sizes], max_seconds,
                    options.max_tile_bytes);
              });
  for (std::optional<TileOutline>& outline : outlines) {
    if (outline && (!*best || outline->seconds < (*best)->seconds))
      *best = std::move(outline);
  }
}

}  // namespace

// A band has no fill, and the least work for its number of entries.
double LeastSparseSeconds(double size, double num_entries,
                          const std::vector<TileCosts>& tile_costs) {
  const double operations = num_entries * num_entries / size;
  double seconds = kCholmodSecondsPerOperation * operations;
  for (const TileCosts& costs : tile_costs) {
    seconds = std::min(seconds, costs.product * operations /
                                    (2 * std::pow(costs.tile_size, 3)));
  }
  return seconds;
}

std::optional<SparsePlan> PlanSparseCholesky(BlockGraph graph,
                                             const SparsePlanOptions& options) {
  int max_depth = 0;
  while (max_depth < kMaxDissectionDepth &&
         graph.num_columns() >> (max_depth + 1) >= kMinPieceColumns)
    ++max_depth;
  const BlockOrder sweep = SweepOrder(graph);
  std::optional<TileOutline> best;
  KeepFastest(
      graph, options, max_depth + 1,
      [&](int depth) { return Dissect(graph, sweep, depth); }, &best);

  if (!best || best->seconds > kMinimumDegreeSecondsPerEdge *
                                   static_cast<double>(graph.num_edges())) {
    MinimumDegreeOrder degree(graph);
    KeepFastest(
        graph, options, 1, [&](int) { return degree.order; }, &best);
    const double seconds = kCholmodSecondsPerOperation * degree.num_operations +
                           kCholmodSecondsPerEntry * degree.num_entries;
    // The factor, and up to three copies of the matrix with their indices.
    const double bytes = 56 * degree.num_entries;
    if (options.allows_cholmod &&
        seconds < (best ? best->seconds : options.max_seconds) &&
        bytes < static_cast<double>(FreeHostBytes()))
      return SparsePlan{std::move(graph), seconds, std::nullopt,
                        std::move(degree.order)};
  }
  if (!best) return std::nullopt;
  return SparsePlan{std::move(graph), best->seconds, TilePlan(*best), {}};
}

}  // namespace ceres_gpu::internal
