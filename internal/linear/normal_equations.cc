#include "linear/normal_equations.h"

#include "linear/eliminated_sizes.h"
#include "linear/row_products.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

// A typical point has about this many views.
constexpr int kLanesPerBlock = 4;
constexpr int kPrefetchDistance = 16;

// E'E and E'r of one eliminated block.
struct SumEliminatedBlock {
  CERES_GPU_KERNEL int Size(std::int64_t block) const { return e.width(block); }

  // The lanes share the cells. A block of dynamic size is too large for
  // registers, so there they share the rows of its triangle.
  template <int kSize>
  CERES_GPU_KERNEL void Run(std::int64_t block,
                            Team<kLanesPerBlock> team) const {
    if constexpr (kSize == kDynamic) {
      const int size = Size(block);
      for (int i = team.lane; i < size; i += team.size)
        SumRows<kMaxEliminatedSize>(block, size, i, i + 1, Team<1>{});
    } else {
      SumRows<Packed(kSize, 0)>(block, kSize, 0, kSize, team);
    }
  }

  // Rows `begin` to `end` of the triangle, which have at most kEntries.
  template <int kEntries, class TeamType>
  CERES_GPU_KERNEL void SumRows(std::int64_t block, int size, int begin,
                                int end, TeamType team) const {
    const int first = Packed(begin, 0);
    const int num_entries = Packed(end, 0) - first;
    double h[kEntries];
    double g[kEntries];
    for (int k = 0; k < num_entries; ++k) h[k] = 0;
    for (int i = begin; i < end; ++i) g[i - begin] = 0;

    for (int k = e.by_column_begin[block] + team.lane;
         k < e.by_column_begin[block + 1]; k += team.size) {
      if (!Executor::kIsDevice && begin == 0 &&
          k + 2 * kPrefetchDistance < e.num_cells) {
        Prefetch(e.cells + e.by_column[k + 2 * kPrefetchDistance]);
        Prefetch(jacobian +
                 e.cells[e.by_column[k + kPrefetchDistance]].offset());
      }
      const Cell cell = e.cells[e.by_column[k]];
      for (std::int64_t r = 0; r < cell.height(); ++r) {
        const double* row = jacobian + cell.offset() + r * size;
        const double residual = residuals[cell.first_row + r];
        for (int i = begin; i < end; ++i) {
          g[i - begin] += row[i] * residual;
          for (int j = 0; j <= i; ++j)
            h[Packed(i, j) - first] += row[i] * row[j];
        }
      }
    }
    for (int k = 0; k < num_entries; ++k) h[k] = team.Sum(h[k]);
    for (int i = begin; i < end; ++i) g[i - begin] = team.Sum(g[i - begin]);
    if (team.lane != 0) return;
    const std::int32_t column = e.column_begin[block];
    double* triangle = triangles + TriangleOffset(column, max_size);
    for (int k = 0; k < num_entries; ++k) triangle[first + k] = h[k];
    for (int i = begin; i < end; ++i) {
      gradient[column + i] = g[i - begin];
      diagonal[column + i] = h[Packed(i, i) - first];
    }
  }

  CellMatrix::View e;
  int max_size;
  const double* jacobian;
  const double* residuals;
  double* triangles;
  double* gradient;
  double* diagonal;
};

}  // namespace

NormalEquations::NormalEquations(Executor& executor, const Structure& structure)
    : executor_(executor),
      structure_(structure),
      f_transpose_(TransposeProduct::Create(
          executor, structure.f.view, structure.columns.num_reduced_columns())),
      gradient_(executor.memory(), structure.columns.num_columns()),
      diagonal_(executor.memory(), structure.columns.num_columns()),
      eliminated_blocks_(
          executor.memory(),
          TriangleOffset(structure.columns.num_eliminated_columns,
                         structure.columns.max_eliminated_size)) {}

void NormalEquations::Update(const Linearization& linearization) {
  const ColumnLayout& columns = structure_.columns;
  jacobian_ = linearization.jacobian.data();
  const double* residuals = linearization.residuals.data();
  ForEachSized<kLanesPerBlock>(
      executor_, columns, columns.num_eliminated_blocks(),
      SumEliminatedBlock{structure_.e.view, columns.max_eliminated_size,
                         jacobian_, residuals, eliminated_blocks_.data(),
                         gradient_.data(), diagonal_.data()});
  f_transpose_->Apply(jacobian_, residuals, nullptr,
                      gradient_.data() + columns.num_eliminated_columns,
                      diagonal_.data() + columns.num_eliminated_columns);
}

Pending<ModelChange> MeasureModelChange(Executor& executor,
                                        const Structure& structure,
                                        const Linearization& linearization,
                                        const double* y) {
  const CellMatrix::View e = structure.e.view;
  const CellMatrix::View f = structure.f.view;
  const double* jacobian = linearization.jacobian.data();
  const double* residuals = linearization.residuals.data();
  const double* y_reduced = y + structure.columns.num_eliminated_columns;
  return executor.Reduce<ModelChange>(
      f.num_row_blocks, [=] CERES_GPU_KERNEL(std::int64_t row_block) {
        const int height = f.height(row_block);
        const double* residual = residuals + f.row_begin[row_block];
        ModelChange change{};
        // Two rows at a time share the look-ups of their cells.
        for (int r = 0; r < height; r += 2) {
          const int next = r + 1 < height ? r + 1 : r;
          double jy[2] = {0, 0};
          AddRowProducts(e, jacobian, row_block, r, next, y, Team<1>{}, jy);
          AddRowProducts(f, jacobian, row_block, r, next, y_reduced, Team<1>{},
                         jy);
          change += {jy[0] * residual[r], jy[0] * (residual[r] - jy[0] / 2)};
          if (next != r)
            change +=
                {jy[1] * residual[next], jy[1] * (residual[next] - jy[1] / 2)};
        }
        return change;
      });
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
