// The non-zero blocks (i, j), i <= j, of S.

#ifndef CERES_GPU_INTERNAL_LINEAR_SPARSE_SCHUR_MATRIX_H_
#define CERES_GPU_INTERNAL_LINEAR_SPARSE_SCHUR_MATRIX_H_

#include <cstdint>

#include "linear/schur_product.h"
#include "program/structure.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// The blocks' keys, as in schur_pattern.h. It stores no values of Z or S.
Buffer<std::uint64_t> FindSchurPattern(Executor& executor,
                                       const Structure& structure);

// The cells follow each other, and each block row starts with its diagonal
// block.
struct SparseSchurMatrix {
  SparseSchurMatrix(Executor& executor, const Structure& structure,
                    Buffer<std::uint64_t> pattern);

  SchurTarget target() {
    return {values.data(), 0, blocks.view.cells, blocks.view.cell_begin};
  }

  CellMatrix blocks;
  Buffer<double> values;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_SPARSE_SCHUR_MATRIX_H_
