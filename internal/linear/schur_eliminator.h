// Eliminates the E columns from the damped normal equations
//
//   [E'E + De   E'F     ] [ye]   [ge]
//   [F'E        F'F + Df] [yf] = [gf].
//
// E'E + De is block diagonal. With its Cholesky factor L, and
//
//   Z = L^-1 E'F,   z = L^-1 ge,
//
// the reduced system is S yf = gf - Z'z, where S = F'F + Df - Z'Z, and
// afterwards ye = L^-T (z - Z yf). Z has a cell for each pair of an eliminated
// block and a reduced block that share a residual block. All of it stays in
// FP64.

#ifndef CERES_GPU_INTERNAL_LINEAR_SCHUR_ELIMINATOR_H_
#define CERES_GPU_INTERNAL_LINEAR_SCHUR_ELIMINATOR_H_

#include <cstdint>
#include <memory>

#include "linear/block_factors.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// One residual block's share of a cell of Z: its cells of E and of F.
struct alignas(16) CouplingSource {
  detail::Placement e_extent;
  std::int64_t f_offset;
};

// The entries of Z: one for each cell of F whose row block has a cell of E.
Entries SelectCouplings(Executor& executor, CellMatrix::View e,
                        CellMatrix::View f);

class SchurEliminator {
 public:
  SchurEliminator(Executor& executor, const Structure& structure);

  // Computes L, Z and z, and the reduced right-hand side. `damping` is the
  // diagonal of D.
  void Eliminate(const NormalEquations& equations, const double* damping,
                 double* reduced_rhs);

  // Fills in ye, given yf. y has both.
  void BackSubstitute(double* y);

  const CellMatrix::View& z() const { return z_.view; }
  const double* z_values() const { return z_values_.data(); }

 private:
  Executor& executor_;
  const Structure& structure_;
  CellMatrix z_;
  // By cell of Z, and one more: its first source.
  Buffer<std::int32_t> source_begin_;
  Buffer<CouplingSource> sources_;
  Buffer<double> z_values_;
  // Each cell of Z is formed in 2^this parts.
  int part_bits_;
  std::unique_ptr<TransposeProduct> z_transpose_;
  BlockFactors factors_;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_SCHUR_ELIMINATOR_H_
