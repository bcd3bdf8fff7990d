// CHOLMOD's minimum degree order and supernodal Cholesky factorisation, for a
// block matrix in host memory. All of it throws std::bad_alloc.

#ifndef CERES_GPU_INTERNAL_LINEAR_CHOLMOD_CHOLESKY_H_
#define CERES_GPU_INTERNAL_LINEAR_CHOLMOD_CHOLESKY_H_

#include <cstdint>
#include <memory>

#include "linear/block_graph.h"

namespace ceres_gpu::internal {

struct MinimumDegreeOrder {
  explicit MinimumDegreeOrder(const BlockGraph& graph);

  BlockOrder order;
  // Of the factor. They are estimates if the blocks differ in width.
  double num_entries = 0;
  double num_operations = 0;
};

class CholmodCholesky {
 public:
  static std::unique_ptr<CholmodCholesky> Create(const BlockGraph& graph,
                                                 const BlockOrder& order,
                                                 int num_threads);

  virtual ~CholmodCholesky() = default;

  // `values` has the blocks (i, j), i <= j, by i and then j, each row-major.
  // `vector` turns from the right-hand side into the solution. Returns whether
  // the matrix is positive definite.
  virtual bool FactorAndSolve(const double* values, double* vector) = 0;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_LINEAR_CHOLMOD_CHOLESKY_H_
