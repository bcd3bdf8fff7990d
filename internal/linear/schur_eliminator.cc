#include "linear/schur_eliminator.h"

#include <algorithm>

#include "linear/eliminated_sizes.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

// Four doubles are one sector of device memory.
constexpr int kLanesPerCell = 4;
constexpr int kLanesPerBlock = 4;
constexpr int kPrefetchDistance = 8;

// A few wide cells would leave a device idle, so each is cut into 2^this parts.
int PartBits(std::int64_t num_cells, std::int64_t mean_width) {
  constexpr std::int64_t kWantedTeams = 16384;
  constexpr std::int64_t kMinPartWidth = 8;
  int bits = 0;
  while (Executor::kIsDevice && num_cells << bits < kWantedTeams &&
         mean_width >> (bits + 1) >= kMinPartWidth)
    ++bits;
  return bits;
}

// A part of one cell of Z: the sum over its sources of (L^-1 E') F, two rows of
// them at a time. The lanes share its columns. Reading J and writing Z bound
// it.
struct FormCoupling {
  CERES_GPU_KERNEL int Size(std::int64_t item) const {
    return z.cells[item >> part_bits].height();
  }

  template <int kSize>
  CERES_GPU_KERNEL void Run(std::int64_t item, Team<kLanesPerCell> team) const {
    const std::int64_t index = item >> part_bits;
    const Cell cell = z.cells[index];
    const int size = SizeOr<kSize>(cell.height());
    const int width = z.width(cell.column_block);
    const double* m =
        inverse_factors + TriangleOffset(cell.first_row, max_size);
    const std::int64_t part = item - (index << part_bits);
    const auto first = static_cast<int>(part * width >> part_bits);
    const int count = static_cast<int>((part + 1) * width >> part_bits) - first;
    double* __restrict__ result = z_values + cell.offset() + first;
    if (!Executor::kIsDevice && index + kPrefetchDistance < z.num_cells) {
      const CouplingSource ahead =
          sources[source_begin[index + kPrefetchDistance]];
      Prefetch(jacobian + ahead.e_extent.offset());
      for (int k = 0; k < 2 * width; k += 8)
        Prefetch(jacobian + ahead.f_offset + k);
    }

    bool is_first = true;
    for (int k = source_begin[index]; k < source_begin[index + 1]; ++k) {
      const CouplingSource source = sources[k];
      const int height = source.e_extent.stride();
      for (std::int64_t r = 0; r < height; r += 2, is_first = false) {
        const bool has_next = r + 1 < height;
        const double* e = jacobian + source.e_extent.offset() + r * size;
        const double* __restrict__ f0 =
            jacobian + source.f_offset + r * width + first;
        const double* __restrict__ f1 = has_next ? f0 + width : f0;
        double q0[kCapacity<kSize>];
        double q1[kCapacity<kSize>];
        MultiplyLower<kSize>(m, size, e, q0);
        MultiplyLower<kSize>(m, size, has_next ? e + size : e, q1);
        for (int i = 0; i < size; ++i) q1[i] = has_next ? q1[i] : 0;
        team.ForEachColumn(count, [&](int c, auto zero) {
          using Columns = decltype(zero);
          const auto a0 = LoadLanes<Columns>(f0 + c);
          const auto a1 = LoadLanes<Columns>(f1 + c);
          for (int i = 0; i < size; ++i) {
            double* entry = result + i * width + c;
            StoreLanes(entry, (is_first ? zero : LoadLanes<Columns>(entry)) +
                                  q0[i] * a0 + q1[i] * a1);
          }
        });
      }
    }
  }

  CellMatrix::View z;
  int max_size;
  int part_bits;
  const std::int32_t* source_begin;
  const CouplingSource* sources;
  const double* jacobian;
  const double* inverse_factors;
  double* z_values;
};

// ye of one eliminated block; the lanes share its cells. Reading Z bounds it.
struct SolveBlock {
  CERES_GPU_KERNEL int Size(std::int64_t block) const {
    return z.height(block);
  }

  template <int kSize>
  CERES_GPU_KERNEL void Run(std::int64_t block,
                            Team<kLanesPerBlock> team) const {
    const int size = SizeOr<kSize>(Size(block));
    const std::int32_t column = z.row_begin[block];
    double v[kCapacity<kSize>];
    for (int i = 0; i < size; ++i) v[i] = 0;
    for (int k = z.cell_begin[block] + team.lane; k < z.cell_begin[block + 1];
         k += team.size) {
      const Cell cell = z.cells[k];
      const int width = z.width(cell.column_block);
      const double* values = z_values + cell.offset();
      const double* part = y_reduced + z.column_begin[cell.column_block];
      for (int c = 0; c < width; ++c) {
        for (int i = 0; i < size; ++i) v[i] += values[i * width + c] * part[c];
      }
    }
    for (int i = 0; i < size; ++i)
      v[i] = whitened_gradient[column + i] - team.Sum(v[i]);
    if (team.lane != 0) return;
    const double* m = inverse_factors + TriangleOffset(column, max_size);
    for (int j = 0; j < size; ++j) {
      double sum = 0;
      for (int i = j; i < size; ++i) sum += m[Packed(i, j)] * v[i];
      y[column + j] = sum;
    }
  }

  CellMatrix::View z;
  int max_size;
  const double* z_values;
  const double* inverse_factors;
  const double* whitened_gradient;
  const double* y_reduced;
  double* y;
};

Buffer<CouplingSource> FindSources(Executor& executor, const CellMatrix::View e,
                                   const CellMatrix::View f,
                                   const Entries& entries) {
  Buffer<CouplingSource> sources =
      Allocate<CouplingSource>(executor, entries.items.size());
  CouplingSource* source = sources.data();
  const std::int32_t* f_cell = entries.items.data();
  executor.ForEach(sources.size(), [=] CERES_GPU_KERNEL(std::int64_t i) {
    source[i] = {e.cells[e.cell_begin[f.cell_row_block[f_cell[i]]]].extent,
                 f.cells[f_cell[i]].offset()};
  });
  return sources;
}

}  // namespace

Entries SelectCouplings(Executor& executor, const CellMatrix::View e,
                        const CellMatrix::View f) {
  const int bits = BitsFor(f.num_column_blocks);
  return SelectEntries(executor, f.num_cells,
                       [=] CERES_GPU_KERNEL(std::int64_t i) {
                         const std::int32_t row = f.cell_row_block[i];
                         if (e.cell_begin[row] == e.cell_begin[row + 1])
                           return kNoEntry;
                         return static_cast<std::uint64_t>(
                                    e.cells[e.cell_begin[row]].column_block)
                                    << bits |
                                f.cells[i].column_block;
                       });
}

SchurEliminator::SchurEliminator(Executor& executor, const Structure& structure)
    : executor_(executor),
      structure_(structure),
      factors_(executor, structure) {
  const CellMatrix::View& e = structure.e.view;
  const CellMatrix::View& f = structure.f.view;
  const ColumnLayout& columns = structure.columns;
  Entries entries = SelectCouplings(executor, e, f);
  z_ = BuildCellMatrix(executor, {e.num_column_blocks, e.column_begin},
                       {f.num_column_blocks, f.column_begin}, &entries);
  sources_ = FindSources(executor, e, f, entries);
  source_begin_ = std::move(entries.cell_begin);
  const std::int64_t num_values = PlaceCells(executor, &z_);
  z_values_ = Allocate<double>(executor, num_values + kValuePadding);
  executor.Zero(z_values_.data() + num_values, kValuePadding * sizeof(double));
  const std::int64_t num_cells = z().num_cells;
  part_bits_ = PartBits(
      num_cells, num_values / std::max<std::int64_t>(
                                  1, num_cells * columns.max_eliminated_size));
  z_transpose_ = TransposeProduct::Create(executor, z_.view,
                                          columns.num_reduced_columns());
}

void SchurEliminator::Eliminate(const NormalEquations& equations,
                                const double* damping, double* reduced_rhs) {
  const ColumnLayout& columns = structure_.columns;
  factors_.Update(equations, damping);
  ForEachSized<kLanesPerCell>(
      executor_, columns, std::int64_t{z().num_cells} << part_bits_,
      FormCoupling{z(), columns.max_eliminated_size, part_bits_,
                   source_begin_.data(), sources_.data(), equations.jacobian(),
                   factors_.inverses(), z_values_.data()});
  z_transpose_->Apply(z_values(), factors_.whitened_gradient(),
                      equations.gradient() + columns.num_eliminated_columns,
                      reduced_rhs, nullptr);
}

void SchurEliminator::BackSubstitute(double* y) {
  const ColumnLayout& columns = structure_.columns;
  ForEachSized<kLanesPerBlock>(
      executor_, columns, columns.num_eliminated_blocks(),
      SolveBlock{z(), columns.max_eliminated_size, z_values(),
                 factors_.inverses(), factors_.whitened_gradient(),
                 y + columns.num_eliminated_columns, y});
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
