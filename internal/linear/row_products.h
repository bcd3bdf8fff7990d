// Products with the rows of a CellMatrix.

#ifndef CERES_GPU_INTERNAL_LINEAR_ROW_PRODUCTS_H_
#define CERES_GPU_INTERNAL_LINEAR_ROW_PRODUCTS_H_

#include <cstdint>

#include "program/cell_matrix.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// Adds this lane's share of rows r and `next` of a row block, times x, to
// `sums`.
template <int kLanes>
CERES_GPU_KERNEL inline void AddRowProducts(const CellMatrix::View& matrix,
                                            const double* values,
                                            std::int64_t row_block,
                                            std::int64_t r, std::int64_t next,
                                            const double* x, Team<kLanes> team,
                                            double* sums) {
  for (int k = matrix.cell_begin[row_block];
       k < matrix.cell_begin[row_block + 1]; ++k) {
    const Cell cell = matrix.cells[k];
    const int width = matrix.width(cell.column_block);
    const double* a = values + cell.offset();
    const double* part = x + matrix.column_begin[cell.column_block];
    for (int c = team.lane; c < width; c += team.size) {
      sums[0] += a[r * width + c] * part[c];
      sums[1] += a[next * width + c] * part[c];
    }
  }
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_ROW_PRODUCTS_H_
