#include "linear/tile_plan.h"

#include <algorithm>
#include <numeric>

#include "linear/block_orderings.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

// By place in the tree's order: the block's first row in the tiled matrix.
std::vector<std::int64_t> LayOutBlocks(const BlockGraph& graph,
                                       const EliminationTree& tree,
                                       int tile_size) {
  const std::int64_t blocks_per_tile = CeilDiv(
      std::int64_t{tile_size} * graph.num_blocks(), graph.num_columns());
  std::vector<std::int64_t> first_rows(graph.num_blocks());
  std::int64_t row = 0;
  for (std::int32_t place = 0; place < graph.num_blocks(); ++place) {
    first_rows[place] = row;
    row += graph.width(tree.order[place]);
    const std::int32_t size_of_later_siblings = tree.parent[place] - place - 1;
    if (std::min(tree.subtree_size[place], size_of_later_siblings) >=
        blocks_per_tile)
      row = RoundUp(row, tile_size);
  }
  return first_rows;
}

}  // namespace

std::optional<TileOutline> OutlineTiles(const BlockGraph& graph,
                                        const BlockOrder& order,
                                        const TileCosts& costs,
                                        double max_seconds,
                                        std::int64_t max_bytes) {
  const int tile_size = costs.tile_size;
  const EliminationTree tree = PostOrder(graph, order);
  const std::vector<std::int64_t> first_rows =
      LayOutBlocks(graph, tree, tile_size);
  TileOutline outline;
  outline.tile_size = tile_size;
  outline.positions.resize(graph.num_columns());
  struct TileRange {
    std::int32_t first;
    std::int32_t last;
  };
  std::vector<TileRange> tiles_of(graph.num_blocks());
  for (std::int32_t place = 0; place < graph.num_blocks(); ++place) {
    const std::int32_t block = tree.order[place];
    TilePosition* positions = &outline.positions[graph.first_column(block)];
    for (int k = 0; k < graph.width(block); ++k) {
      const std::int64_t row = first_rows[place] + k;
      positions[k] = {static_cast<std::int32_t>(row / tile_size),
                      static_cast<std::int32_t>(row % tile_size)};
    }
    tiles_of[block] = {positions[0].tile,
                       positions[graph.width(block) - 1].tile};
  }

  // A column has the rows of its blocks' neighbours, and those of its children.
  const std::int32_t num_columns = tiles_of[tree.order.back()].last + 1;
  const std::int64_t max_tiles = std::min<std::int64_t>(
      INT32_MAX, max_bytes / (std::int64_t{8} * tile_size * tile_size));
  outline.rows_below.resize(num_columns);
  outline.heights.resize(num_columns);
  std::vector<std::vector<std::int32_t>> children(num_columns);
  std::vector<std::int32_t> last_seen_in(num_columns, -1);
  double num_products = 0;
  std::int32_t num_levels = 0;
  for (std::int32_t column = 0, place = 0; column < num_columns; ++column) {
    std::vector<std::int32_t>& rows = outline.rows_below[column];
    const auto add = [&](std::int32_t row) {
      if (last_seen_in[row] == column) return;
      last_seen_in[row] = column;
      if (row > column) rows.push_back(row);
    };
    const auto add_block = [&](std::int32_t block) {
      add(tiles_of[block].first);
      for (std::int32_t row = tiles_of[block].last; row > tiles_of[block].first;
           --row)
        add(row);
    };
    for (; place < graph.num_blocks(); ++place) {
      const std::int32_t block = tree.order[place];
      if (tiles_of[block].first > column) break;
      add_block(block);
      for (const std::int32_t neighbor : graph.neighbors(block))
        add_block(neighbor);
      if (tiles_of[block].last > column) break;
    }
    std::int32_t& height = outline.heights[column];
    for (const std::int32_t child : children[column]) {
      for (const std::int32_t row : outline.rows_below[child]) add(row);
      height = std::max(height, outline.heights[child] + 1);
    }
    if (!rows.empty())
      children[*std::min_element(rows.begin(), rows.end())].push_back(column);

    // Finishing a tile, and its share in the solves, count as one product.
    const auto count = static_cast<std::int64_t>(rows.size()) + 1;
    outline.num_tiles += count;
    num_products += 0.5 * static_cast<double>(count * (count + 1));
    num_levels = std::max(num_levels, height + 1);
    outline.seconds = num_products * costs.product + num_levels * costs.level;
    if (outline.seconds > max_seconds || outline.num_tiles > max_tiles)
      return std::nullopt;
  }
  return outline;
}

TilePlan::TilePlan(const TileOutline& outline)
    : tile_size(outline.tile_size),
      positions(outline.positions),
      by_row_begin(outline.heights.size() + 1) {
  std::vector<std::int32_t> by_height(outline.heights.size());
  std::iota(by_height.begin(), by_height.end(), 0);
  std::stable_sort(by_height.begin(), by_height.end(),
                   [&](std::int32_t a, std::int32_t b) {
                     return outline.heights[a] < outline.heights[b];
                   });
  const std::vector<std::int32_t> number = Ranks(by_height);
  for (TilePosition& position : positions)
    position.tile = number[position.tile];

  column_begin.push_back(0);
  for (const std::int32_t column : by_height) {
    rows.push_back(number[column]);
    for (const std::int32_t row : outline.rows_below[column]) {
      rows.push_back(number[row]);
      ++by_row_begin[number[row] + 1];
    }
    std::sort(rows.begin() + column_begin.back(), rows.end());
    columns.resize(rows.size(), number[column]);
    column_begin.push_back(static_cast<std::int32_t>(rows.size()));
  }
  std::partial_sum(by_row_begin.begin(), by_row_begin.end(),
                   by_row_begin.begin());
  by_row.resize(by_row_begin.back());
  std::vector<std::int32_t> next = by_row_begin;
  for (std::int32_t tile = 0; tile < column_begin.back(); ++tile) {
    if (rows[tile] != columns[tile]) by_row[next[rows[tile]]++] = tile;
  }
}

}  // namespace ceres_gpu::internal
