// The inverse of a block diagonal matrix, as a preconditioner. Its blocks are
// the reduced column blocks.

#ifndef CERES_GPU_INTERNAL_LINEAR_BLOCK_JACOBI_H_
#define CERES_GPU_INTERNAL_LINEAR_BLOCK_JACOBI_H_

#include <cstdint>

#include "program/structure.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

class BlockJacobi {
 public:
  // Square, row-major blocks, one after the other.
  struct Blocks {
    // One row or column of a block.
    struct Line {
      std::int32_t block;
      std::int32_t first_column;
      int index;
      std::int64_t width;
      std::int64_t first_value;  // Of the block.
    };

    CERES_GPU_INLINE Line LineOf(std::int64_t column) const {
      const std::int32_t block = column_block[column];
      const std::int32_t first = column_begin[block];
      return {block, first, static_cast<int>(column - first),
              column_begin[block + 1] - first, value_begin[block]};
    }

    std::int32_t num_blocks;
    std::int32_t num_columns;
    const std::int32_t* column_begin;
    const std::int32_t* column_block;
    const std::int64_t* value_begin;
    double* values;
  };

  BlockJacobi(Executor& executor, const Structure& structure);

  // The caller writes their upper triangles, and then calls Invert.
  const Blocks& blocks() { return blocks_; }

  // `damping` is the part of the diagonal that the blocks are known to exceed.
  void Invert(const double* damping);
  void Apply(const double* x, double* y) const;

 private:
  Executor& executor_;
  Buffer<std::int32_t> column_block_;
  Buffer<std::int64_t> value_begin_;
  Buffer<double> values_;
  Buffer<double> inverse_factors_;
  Blocks blocks_;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_BLOCK_JACOBI_H_
