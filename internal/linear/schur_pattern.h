// Which blocks of S = F'F + D - Z'Z are not zero.

#ifndef CERES_GPU_INTERNAL_LINEAR_SCHUR_PATTERN_H_
#define CERES_GPU_INTERNAL_LINEAR_SCHUR_PATTERN_H_

#include <cstdint>

#include "program/cell_matrix.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// i << BitsFor(num_column_blocks) | j, in order, for each pair i <= j of column
// blocks that share a row block of F or of Z.
Buffer<std::uint64_t> FindSchurBlocks(Executor& executor,
                                      const CellMatrix::View& f,
                                      const CellMatrix::View& z);

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_SCHUR_PATTERN_H_
