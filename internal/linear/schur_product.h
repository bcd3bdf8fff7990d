// Forms the Schur complement S = F'F + D - Z'Z.
//
// Block (i, j) of S is a sum of small products A_i' A_j, one for each row block
// of F or Z that has cells in column blocks i and j. One thread or warp owns
// each sum, so there are no atomics and the result repeats bit for bit.

#ifndef CERES_GPU_INTERNAL_LINEAR_SCHUR_PRODUCT_H_
#define CERES_GPU_INTERNAL_LINEAR_SCHUR_PRODUCT_H_

#include <cstdint>
#include <memory>

#include "program/cell_matrix.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// Where the blocks (i, j), i <= j, of S go. Each is row-major, so the upper
// triangle is also the lower one of a column-major matrix.
struct SchurTarget {
  struct Block {
    double* values;
    std::int64_t stride;
  };

  CERES_GPU_INLINE Block Locate(const std::int32_t* column_begin,
                                std::int32_t i, std::int32_t j) const {
    if (cells != nullptr) {
      std::int32_t low = cell_begin[i];
      for (std::int32_t high = cell_begin[i + 1]; high - low > 1;) {
        const std::int32_t middle = low + (high - low) / 2;
        (cells[middle].column_block <= j ? low : high) = middle;
      }
      return {values + cells[low].offset(),
              column_begin[j + 1] - column_begin[j]};
    }
    return {values + column_begin[i] * leading_dimension + column_begin[j],
            leading_dimension};
  }

  double* values;
  std::int64_t leading_dimension;
  // If not null, S is a CellMatrix with these, and has no leading dimension.
  const Cell* cells = nullptr;
  const std::int32_t* cell_begin = nullptr;
};

class SchurProduct {
 public:
  // F and Z have the same column blocks, which start at `column_begin`.
  static std::unique_ptr<SchurProduct> Create(
      Executor& executor, const CellMatrix::View& f, const CellMatrix::View& z,
      const std::vector<std::int32_t>& column_begin);

  virtual ~SchurProduct() = default;

  // Writes every block that has a product, and leaves the others as they are.
  // What lies below the diagonal of a diagonal block is unspecified.
  virtual void Form(const double* f_values, const double* z_values,
                    const double* damping, const SchurTarget& target) = 0;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_SCHUR_PRODUCT_H_
