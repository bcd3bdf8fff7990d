#include "linear/block_jacobi.h"

#include <cfloat>

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

using Blocks = BlockJacobi::Blocks;

constexpr int kLanesPerBlock = 16;

Buffer<std::int32_t> FindColumnBlocks(Executor& executor,
                                      const CellMatrix::View f,
                                      std::int64_t num_columns) {
  Buffer<std::int32_t> blocks = Allocate<std::int32_t>(executor, num_columns);
  std::int32_t* block = blocks.data();
  executor.ForEach(num_columns, [=] CERES_GPU_KERNEL(std::int64_t i) {
    block[i] = FindBin(f.column_begin, f.num_column_blocks, i);
  });
  return blocks;
}

Buffer<std::int64_t> PlaceBlocks(Executor& executor, const CellMatrix::View f) {
  return Offsets<std::int64_t>(
      executor, f.num_column_blocks, [=] CERES_GPU_KERNEL(std::int64_t block) {
        return std::int64_t{f.width(block)} * f.width(block);
      });
}

// M = L^-1 for each block's Cholesky factor L, a row at a time, as in
// block_factors.cc. A lane touches only its own columns of M.
void InvertFactors(Executor& executor, const Blocks blocks,
                   const double* damping, double* inverse_factors) {
  executor.ForEachTeam<kLanesPerBlock>(
      blocks.num_blocks,
      [=] CERES_GPU_KERNEL(std::int64_t block, Team<kLanesPerBlock> team) {
        const Blocks::Line line = blocks.LineOf(blocks.column_begin[block]);
        const std::int64_t width = line.width;
        const double* h = blocks.values + line.first_value;
        double* m = inverse_factors + line.first_value;
        for (int i = 0; i < width; ++i) {
          double* row = m + i * width;
          for (int j = team.lane; j <= i; j += team.size)
            row[j] = j == i ? 1 : 0;
          const double diagonal = h[i * width + i];
          double pivot = diagonal;
          for (int k = 0; k < i; ++k) {
            double l = 0;
            for (int j = team.lane; j <= k; j += team.size)
              l += m[k * width + j] * h[j * width + i];
            l = team.Sum(l);
            pivot -= l * l;
            for (int j = team.lane; j <= k; j += team.size)
              row[j] -= l * m[k * width + j];
          }
          const double least =
              ::fmax(damping[line.first_column + i], DBL_EPSILON * diagonal);
          const double scale = 1 / ::sqrt(pivot < least ? least : pivot);
          for (int j = team.lane; j <= i; j += team.size) row[j] *= scale;
        }
      });
}

// Each block <- M'M.
void MultiplyFactors(Executor& executor, const Blocks blocks,
                     const double* inverse_factors) {
  executor.ForEachTeam<kLanesPerBlock>(
      blocks.num_columns,
      [=] CERES_GPU_KERNEL(std::int64_t column, Team<kLanesPerBlock> team) {
        const Blocks::Line line = blocks.LineOf(column);
        const double* m = inverse_factors + line.first_value;
        for (int c = team.lane; c < line.width; c += team.size) {
          double sum = 0;
          for (int k = c > line.index ? c : line.index; k < line.width; ++k)
            sum += m[k * line.width + line.index] * m[k * line.width + c];
          blocks.values[line.first_value + line.index * line.width + c] = sum;
        }
      });
}

void Multiply(Executor& executor, const Blocks blocks, const double* x,
              double* y) {
  executor.ForEach(
      blocks.num_columns, [=] CERES_GPU_KERNEL(std::int64_t column) {
        const Blocks::Line line = blocks.LineOf(column);
        const double* entries = blocks.values + line.first_value + line.index;
        double sum = 0;
        for (int k = 0; k < line.width; ++k)
          sum += entries[k * line.width] * x[line.first_column + k];
        y[column] = sum;
      });
}

}  // namespace

BlockJacobi::BlockJacobi(Executor& executor, const Structure& structure)
    : executor_(executor),
      column_block_(FindColumnBlocks(executor, structure.f.view,
                                     structure.columns.num_reduced_columns())),
      value_begin_(PlaceBlocks(executor, structure.f.view)),
      values_(executor.memory(), Total(executor, value_begin_)),
      inverse_factors_(executor.memory(), values_.size()),
      blocks_{structure.columns.num_reduced_blocks(),
              structure.columns.num_reduced_columns(),
              structure.f.view.column_begin,
              column_block_.data(),
              value_begin_.data(),
              values_.data()} {}

void BlockJacobi::Invert(const double* damping) {
  InvertFactors(executor_, blocks_, damping, inverse_factors_.data());
  MultiplyFactors(executor_, blocks_, inverse_factors_.data());
}

void BlockJacobi::Apply(const double* x, double* y) const {
  Multiply(executor_, blocks_, x, y);
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
