// The numeric part of the factorisation of tile_plan.h, in FP64. One task
// finishes one tile,
//
//   T = A(i, j) - sum of L(i, k) L(j, k)' over the k < j where both exist
//   L(i, j) = chol(T) if i = j, else T L(j, j)^-T,
//
// and waits only for tiles with lower numbers. Each sum has a fixed order, so
// results repeat bit for bit.

#ifndef CERES_GPU_INTERNAL_LINEAR_TILE_CHOLESKY_H_
#define CERES_GPU_INTERNAL_LINEAR_TILE_CHOLESKY_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "linear/tile_plan.h"
#include "platform/executor.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// A TilePlan in the executor's memory, with the tiles' values.
struct SparseTiles {
  // The number of a tile, or -1 if it is zero.
  CERES_GPU_INLINE std::int32_t Find(std::int32_t row,
                                     std::int32_t column) const {
    const std::int32_t first = column_begin[column];
    const std::int32_t tile =
        first + FindBin(rows + first, column_begin[column + 1] - first, row);
    return rows[tile] == row ? tile : -1;
  }

  CERES_GPU_INLINE double* Values(std::int64_t tile) const {
    return values + tile * tile_size * tile_size;
  }

  // Where an entry lies within its tile: column-major on the host, and on the
  // device in row-major strips of 8 columns (cholesky/tile_formats.cuh).
  CERES_GPU_INLINE int Offset(int row, int column) const {
    return Executor::kIsDevice ? (column / 8 * tile_size + row) * 8 + column % 8
                               : column * tile_size + row;
  }

  int tile_size;
  std::int32_t num_tile_columns;
  std::int32_t num_tiles;
  const std::int32_t* column_begin;
  const std::int32_t* rows;
  const std::int32_t* columns;
  const std::int32_t* by_row;
  const std::int32_t* by_row_begin;
  double* values;
};

// The processor's time for FP64 arithmetic, beside that of one with FP64 at
// half the rate of FP32.
double Fp64Slowdown(Executor& executor);

class TileCholesky {
 public:
  // One for each tile size; none if the device is too old.
  static std::vector<TileCosts> Costs(Executor& executor);

  static std::unique_ptr<TileCholesky> Create(Executor& executor,
                                              const SparseTiles& tiles);

  virtual ~TileCholesky() = default;

  // Turns the tiles from the lower triangle of A into L, and `vector` from b
  // into A^-1 b. Returns whether A is positive definite.
  virtual bool FactorAndSolve(double* vector) = 0;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_TILE_CHOLESKY_H_
