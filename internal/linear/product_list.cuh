// The block products of F'F - Z'Z, sorted by the block of S that they add to,
// and cut into work for warps. The lists depend on the structure alone.

#ifndef CERES_GPU_INTERNAL_LINEAR_PRODUCT_LIST_CUH_
#define CERES_GPU_INTERNAL_LINEAR_PRODUCT_LIST_CUH_

#include <cstdint>
#include <vector>

#include "program/cell_matrix.h"

namespace ceres_gpu::internal::cuda {

// A warp forms a square of this many rows of a block of S.
inline constexpr int kTileSize = 16;
inline constexpr int kTileValues = kTileSize * kTileSize;

// A' B, for two cells of one row block.
struct Product {
  __device__ static std::uint64_t Pack(bool is_of_z, std::int32_t a_cell,
                                       std::int64_t b_distance) {
    return std::uint64_t{is_of_z} << 63 |
           static_cast<std::uint64_t>(a_cell) << 32 |
           static_cast<std::uint64_t>(b_distance);
  }

  __device__ bool is_of_z() const { return bits >> 63; }
  __device__ std::int32_t a_cell() const {
    return static_cast<std::int32_t>(bits >> 32) & INT32_MAX;
  }
  // From A's first value to B's.
  __device__ std::uint32_t b_distance() const {
    return static_cast<std::uint32_t>(bits);
  }

  std::uint64_t bits;
};

struct Tile {
  std::int32_t row_block;
  std::int32_t column_block;
  // Within the block.
  std::int32_t first_row;
  std::int32_t first_column;
};

// One warp's share of a tile's products.
struct alignas(16) TileTask {
  Tile tile;
  const std::uint64_t* products;
  std::int32_t num_products;
  // The partial sum that it fills, or -1 if it has all the tile's products.
  std::int32_t partial_sum;
};

// A tile whose products are shared among warps.
struct SplitTile {
  Tile tile;
  std::int32_t first_partial_sum;
  std::int32_t num_partial_sums;
};

struct ProductList {
  // In several parts, which bounds the memory that sorting takes.
  std::vector<Buffer<std::uint64_t>> products;
  // In the order that reads the fewest cells from beyond L2.
  Buffer<TileTask> tasks;
  Buffer<SplitTile> split_tiles;
  std::int32_t num_partial_sums = 0;
};

ProductList ListProducts(Executor& executor, const CellMatrix::View& f,
                         const CellMatrix::View& z);

}  // namespace ceres_gpu::internal::cuda

#endif  // CERES_GPU_INTERNAL_LINEAR_PRODUCT_LIST_CUH_
