// Products with the transpose of a CellMatrix A, whose sums run down columns.

#ifndef CERES_GPU_INTERNAL_LINEAR_TRANSPOSE_PRODUCT_H_
#define CERES_GPU_INTERNAL_LINEAR_TRANSPOSE_PRODUCT_H_

#include <memory>

#include "program/cell_matrix.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

class TransposeProduct {
 public:
  static std::unique_ptr<TransposeProduct> Create(
      Executor& executor, const CellMatrix::View& matrix,
      std::int32_t num_columns);

  virtual ~TransposeProduct() = default;

  // y <- A' x, or `minuend` - A' x if that is not null. `squared_norms`, unless
  // it is null, gets those of A's columns.
  virtual void Apply(const double* values, const double* x,
                     const double* minuend, double* y,
                     double* squared_norms) = 0;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_TRANSPOSE_PRODUCT_H_
