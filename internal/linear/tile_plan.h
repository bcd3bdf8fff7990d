// The symbolic part of a Cholesky factorisation in square tiles, of which only
// the non-zero ones are stored.
//
// The blocks are laid out in an order of elimination, and a new tile starts
// where that keeps two large subtrees independent. Rows that no block takes
// belong to the identity. The tile columns are then sorted by their height in
// the elimination tree, so that all that can be done at once are adjacent.

#ifndef CERES_GPU_INTERNAL_LINEAR_TILE_PLAN_H_
#define CERES_GPU_INTERNAL_LINEAR_TILE_PLAN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "linear/block_graph.h"

namespace ceres_gpu::internal {

// What a factorisation in tiles of one size takes on a processor, in seconds.
struct TileCosts {
  int tile_size;
  // For each product of two tiles, with the whole processor at work.
  double product;
  // For each tile column on the longest chain of dependencies.
  double level;
};

// A row or column of the tiled matrix.
struct TilePosition {
  std::int32_t tile;
  std::int32_t index;
};

// What an order leads to, which is enough to compare it with another.
struct TileOutline {
  int tile_size = 0;
  double seconds = 0;
  std::int64_t num_tiles = 0;
  // By column of the matrix.
  std::vector<TilePosition> positions;
  // By tile column: the rows of its tiles below the diagonal, and its height.
  std::vector<std::vector<std::int32_t>> rows_below;
  std::vector<std::int32_t> heights;
};

// Gives up as soon as the time or the bytes of the tiles pass their limit.
std::optional<TileOutline> OutlineTiles(const BlockGraph& graph,
                                        const BlockOrder& order,
                                        const TileCosts& costs,
                                        double max_seconds,
                                        std::int64_t max_bytes);

// The tiles of the lower triangle are numbered by column, then row.
struct TilePlan {
  explicit TilePlan(const TileOutline& outline);

  int tile_size;
  std::vector<TilePosition> positions;
  // By tile column, and one more: its first tile, which is on the diagonal.
  std::vector<std::int32_t> column_begin;
  // By tile.
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  // The tiles left of the diagonal, by row and then column, and by row and one
  // more, where those start.
  std::vector<std::int32_t> by_row;
  std::vector<std::int32_t> by_row_begin;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_LINEAR_TILE_PLAN_H_
