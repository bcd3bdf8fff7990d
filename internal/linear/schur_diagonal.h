// The diagonal blocks of S, or of F'F + Df, straight from the Jacobian.
//
// With A = E'E + De, the rows that one eliminated block shares with column
// block i add Fi' (Fi - E A^-1 E'Fi) to block (i, i) of S.

#ifndef CERES_GPU_INTERNAL_LINEAR_SCHUR_DIAGONAL_H_
#define CERES_GPU_INTERNAL_LINEAR_SCHUR_DIAGONAL_H_

#include <cstdint>

#include "linear/block_jacobi.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// A cell of F, and the cell of E in its row block.
struct alignas(16) DiagonalSource {
  detail::Placement f_extent;
  // From the first value of E's cell to that of F's.
  std::uint32_t e_distance;
  // -1 if there is none, or E is left out.
  std::int32_t eliminated_block;
};

class SchurDiagonal {
 public:
  // Without `eliminates`, the blocks are those of F'F + Df.
  SchurDiagonal(Executor& executor, const Structure& structure,
                bool eliminates);

  // `inverse_factors` are from BlockFactors.
  void Form(const double* jacobian, const double* inverse_factors,
            const double* reduced_damping, const BlockJacobi::Blocks& blocks);

 private:
  Executor& executor_;
  const Structure& structure_;
  // In order of column block, then eliminated block.
  Buffer<DiagonalSource> sources_;
  // A column block's sources are summed in runs. By column block, and one more:
  // its first run, and that run's first value among the sums.
  Buffer<std::int32_t> run_begin_;
  Buffer<std::int64_t> sum_begin_;
  std::int32_t num_runs_;
  Buffer<double> sums_;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_SCHUR_DIAGONAL_H_
