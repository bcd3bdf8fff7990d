#include "linear/block_factors.h"

#include <cfloat>

#include "linear/eliminated_sizes.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

// L^-1 and z of one eliminated block, by one thread.
struct FactorBlock {
  CERES_GPU_KERNEL int Size(std::int64_t block) const {
    return column_begin[block + 1] - column_begin[block];
  }

  template <int kSize>
  CERES_GPU_KERNEL void Run(std::int64_t block, Team<1>) const {
    const int size = SizeOr<kSize>(Size(block));
    const std::int32_t column = column_begin[block];
    const double* h = triangles + TriangleOffset(column, max_size);
    double* result = inverse_factors + TriangleOffset(column, max_size);
    double local[kSize == kDynamic ? 1 : Packed(kSize, 0)];
    double* m = kSize == kDynamic ? result : local;

    // Row i of L is M h[i], with M the rows of L^-1 so far; it gives row i of
    // M.
    for (int i = 0; i < size; ++i) {
      double l[kCapacity<kSize>];
      MultiplyLower<kDynamic>(m, i, h + Packed(i, 0), l);
      const double diagonal = h[Packed(i, i)] + damping[column + i];
      double pivot = diagonal;
      for (int j = 0; j < i; ++j) pivot -= l[j] * l[j];
      // The true pivot is at least the damping. For a point with one view or at
      // infinity, rounding can take the computed one below that, or below zero.
      const double least = ::fmax(damping[column + i], DBL_EPSILON * diagonal);
      const double scale = 1 / ::sqrt(pivot < least ? least : pivot);
      for (int j = 0; j < i; ++j) {
        double sum = 0;
        for (int k = j; k < i; ++k) sum += l[k] * m[Packed(k, j)];
        m[Packed(i, j)] = -scale * sum;
      }
      m[Packed(i, i)] = scale;
    }
    MultiplyLower<kSize>(m, size, gradient + column,
                         whitened_gradient + column);
    if constexpr (kSize != kDynamic) {
      for (int k = 0; k < Packed(kSize, 0); ++k) result[k] = m[k];
    }
  }

  const std::int32_t* column_begin;
  int max_size;
  const double* triangles;
  const double* damping;
  const double* gradient;
  double* inverse_factors;
  double* whitened_gradient;
};

}  // namespace

BlockFactors::BlockFactors(Executor& executor, const Structure& structure)
    : executor_(executor),
      columns_(structure.columns),
      inverses_(executor.memory(),
                TriangleOffset(columns_.num_eliminated_columns,
                               columns_.max_eliminated_size)),
      whitened_gradient_(executor.memory(), columns_.num_eliminated_columns) {}

void BlockFactors::Update(const NormalEquations& equations,
                          const double* damping) {
  ForEachSized<1>(executor_, columns_, columns_.num_eliminated_blocks(),
                  FactorBlock{columns_.eliminated_begin.data(),
                              columns_.max_eliminated_size,
                              equations.eliminated_blocks().data(), damping,
                              equations.gradient(), inverses_.data(),
                              whitened_gradient_.data()});
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
