#include "linear/schur_diagonal.h"

#include "linear/eliminated_sizes.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

constexpr int kLanesPerRun = 16;
constexpr int kLanesPerLine = 16;
// As many sums of a column as fit in registers.
constexpr int kRowsAtOnce = 10;
constexpr int kPrefetchDistance = 8;

CERES_GPU_INLINE int NumCells(const CellMatrix::View& f, std::int64_t block) {
  return f.by_column_begin[block + 1] - f.by_column_begin[block];
}

// Long enough that the sums take less memory than the cells, and that a block
// which every row has is added up quickly.
CERES_GPU_INLINE int RunLength(const CellMatrix::View& f, std::int64_t block) {
  return 32 + 2 * f.width(block) +
         static_cast<int>(::sqrtf(static_cast<float>(NumCells(f, block)))) / 8;
}

CERES_GPU_INLINE std::int64_t NumRuns(const CellMatrix::View& f,
                                      std::int64_t block) {
  return CeilDiv(NumCells(f, block), RunLength(f, block));
}

Buffer<DiagonalSource> ListSources(Executor& executor, const CellMatrix::View e,
                                   const CellMatrix::View f, bool eliminates) {
  Buffer<DiagonalSource> sources =
      Allocate<DiagonalSource>(executor, f.num_cells);
  DiagonalSource* source = sources.data();
  const auto make = [=] CERES_GPU_KERNEL(std::int32_t index) {
    const Cell cell = f.cells[index];
    const std::int32_t* e_cells = e.cell_begin + f.cell_row_block[index];
    if (!eliminates || e_cells[0] == e_cells[1])
      return DiagonalSource{cell.extent, 0, -1};
    const Cell e_cell = e.cells[e_cells[0]];
    return DiagonalSource{
        cell.extent,
        static_cast<std::uint32_t>(cell.offset() - e_cell.offset()),
        e_cell.column_block};
  };
  executor.ForEach(f.num_cells, [=] CERES_GPU_KERNEL(std::int64_t k) {
    source[k] = make(f.by_column[k]);
  });
  // Most problems list their residual blocks by point or by camera and point.
  const bool is_sorted = !FindFirst(
      executor, f.num_cells - 1, [=] CERES_GPU_KERNEL(std::int64_t k) {
        return source[k].eliminated_block > source[k + 1].eliminated_block &&
               f.cells[f.by_column[k]].column_block ==
                   f.cells[f.by_column[k + 1]].column_block;
      });
  if (is_sorted) return sources;

  Buffer<std::uint64_t> keys = Allocate<std::uint64_t>(executor, f.num_cells);
  Buffer<std::int32_t> cells = Allocate<std::int32_t>(executor, f.num_cells);
  executor.Copy(cells.data(), f.by_column, cells.bytes());
  const int bits = BitsFor(e.num_column_blocks + std::int64_t{1});
  std::uint64_t* key = keys.data();
  executor.ForEach(f.num_cells, [=] CERES_GPU_KERNEL(std::int64_t k) {
    key[k] = static_cast<std::uint64_t>(f.cells[f.by_column[k]].column_block)
                 << bits |
             (source[k].eliminated_block + 1);
  });
  executor.SortByKey(&keys, &cells, bits + BitsFor(f.num_column_blocks));
  const std::int32_t* sorted = cells.data();
  executor.ForEach(f.num_cells, [=] CERES_GPU_KERNEL(std::int64_t k) {
    source[k] = make(sorted[k]);
  });
  return sources;
}

// One run's share of a block; the lanes share its columns. The run takes the
// eliminated blocks whose first source it has. Gathering J bounds it.
struct SumRun {
  // No size is common to a run, unless it is common to all.
  CERES_GPU_KERNEL int Size(std::int64_t) const { return 0; }

  CERES_GPU_KERNEL int GroupStart(int k, int begin, int end) const {
    if (k >= end) return end;
    if (k == begin || sources[k - 1].eliminated_block < 0) return k;
    // The first source of a later eliminated block.
    const std::int32_t previous = sources[k - 1].eliminated_block;
    for (int high = sources[k].eliminated_block == previous ? end : k;
         k < high;) {
      const int middle = k + (high - k) / 2;
      sources[middle].eliminated_block == previous ? k = middle + 1
                                                   : high = middle;
    }
    return k;
  }

  template <int kSize>
  CERES_GPU_KERNEL void Run(std::int64_t run, Team<kLanesPerRun> team) const {
    const std::int32_t block = FindBin(run_begin, f.num_column_blocks, run);
    const int width = f.width(block);
    const int length = RunLength(f, block);
    const auto index = static_cast<int>(run - run_begin[block]);
    const int first = f.by_column_begin[block];
    const int last = f.by_column_begin[block + 1];
    const int start = first + index * length;
    const int begin = GroupStart(start, first, last);
    const int end =
        GroupStart(last - start > length ? start + length : last, first, last);
    double* result =
        sums + sum_begin[block] + std::int64_t{index} * width * width;
    team.ForEachColumn(width, [&](int c, auto zero) {
      using Columns = decltype(zero);
      // The lower triangle is not needed.
      // NOLINTNEXTLINE(bugprone-sizeof-expression): Columns may be one double.
      const int num_rows = c + int{sizeof(Columns) / sizeof(double)};
      for (int top = 0; top < num_rows; top += kRowsAtOnce) {
        Columns column[kRowsAtOnce] = {};
        for (int k = begin; k < end;)
          k = AddGroup<kSize>(k, end, width, c, top, num_rows - top, column);
        CERES_GPU_UNROLL
        for (int r = 0; r < kRowsAtOnce; ++r) {
          if (top + r < num_rows)
            StoreLanes(result + std::int64_t{top + r} * width + c, column[r]);
        }
      }
    });
  }

  // Adds the sources from `begin` that have one eliminated block, and returns
  // where they end.
  template <int kSize, class Columns>
  CERES_GPU_KERNEL int AddGroup(int begin, int limit, std::int64_t width, int c,
                                int top, int num_rows,
                                Columns (&column)[kRowsAtOnce]) const {
    if (!Executor::kIsDevice && c == 0 &&
        begin + kPrefetchDistance < f.num_cells) {
      const DiagonalSource ahead = sources[begin + kPrefetchDistance];
      for (int k = -8; k <= 2 * width; k += 8)
        Prefetch(jacobian + ahead.f_extent.offset() + k);
      Prefetch(inverse_factors +
               TriangleOffset(
                   std::int64_t{ahead.eliminated_block} * SizeOr<kSize>(0),
                   max_size));
    }
    const std::int32_t block = sources[begin].eliminated_block;
    Columns w[kCapacity<kSize>];
    int end = begin + 1;
    const int size =
        block < 0
            ? 0
            : SizeOr<kSize>(
                  kSize == kDynamic ? e_begin[block + 1] - e_begin[block] : 0);
    if (block >= 0) {
      while (end < limit && sources[end].eliminated_block == block) ++end;
      for (int i = 0; i < size; ++i) w[i] = Columns{};
      ForEachRow(begin, end, SizeOr<kSize>(size), width,
                 [&](const double* e, const double* row) {
                   for (int i = 0; i < SizeOr<kSize>(size); ++i)
                     w[i] += e[i] * LoadLanes<Columns>(row + c);
                 });
      const double* m =
          inverse_factors +
          TriangleOffset(kSize == kDynamic ? e_begin[block] : block * kSize,
                         max_size);
      Columns z[kCapacity<kSize>];
      MultiplyLower<kSize>(m, size, w, z);
      MultiplyLowerTransposed<kSize>(m, size, z, w);
    }
    ForEachRow(begin, end, size, width,
               [&](const double* e, const double* row) {
                 Columns projected = LoadLanes<Columns>(row + c);
                 if (block >= 0) {
                   for (int i = 0; i < SizeOr<kSize>(size); ++i)
                     projected -= e[i] * w[i];
                 }
                 CERES_GPU_UNROLL
                 for (int r = 0; r < kRowsAtOnce; ++r) {
                   if (r < num_rows) column[r] += row[top + r] * projected;
                 }
               });
    return end;
  }

  // Calls visit(row of E, row of F).
  template <class Visit>
  CERES_GPU_KERNEL void ForEachRow(int begin, int end, std::int64_t size,
                                   std::int64_t width,
                                   const Visit& visit) const {
    for (int k = begin; k < end; ++k) {
      const DiagonalSource source = sources[k];
      const double* cell = jacobian + source.f_extent.offset();
      for (int r = 0; r < source.f_extent.stride(); ++r)
        visit(cell - source.e_distance + r * size, cell + r * width);
    }
  }

  CellMatrix::View f;
  const std::int32_t* e_begin;
  int max_size;
  const DiagonalSource* sources;
  const std::int32_t* run_begin;
  const std::int64_t* sum_begin;
  const double* jacobian;
  const double* inverse_factors;
  double* sums;
};

void AddRuns(Executor& executor, const std::int64_t* sum_begin,
             const double* sums, const double* damping,
             const BlockJacobi::Blocks blocks) {
  executor.ForEachTeam<kLanesPerLine>(
      blocks.num_columns,
      [=] CERES_GPU_KERNEL(std::int64_t column, Team<kLanesPerLine> team) {
        const BlockJacobi::Blocks::Line line = blocks.LineOf(column);
        const std::int64_t stride = line.width * line.width;
        for (int c = line.index; c < line.width; ++c) {
          const std::int64_t entry = line.index * line.width + c;
          double sum = 0;
          for (std::int64_t i =
                   sum_begin[line.block] + team.lane * stride + entry;
               i < sum_begin[line.block + 1]; i += team.size * stride)
            sum += sums[i];
          sum = team.Sum(sum) + (c == line.index ? damping[column] : 0);
          if (team.lane == 0) blocks.values[line.first_value + entry] = sum;
        }
      });
}

Buffer<std::int32_t> CountRuns(Executor& executor, const CellMatrix::View f) {
  return Offsets<std::int32_t>(
      executor, f.num_column_blocks,
      [=] CERES_GPU_KERNEL(std::int64_t block) { return NumRuns(f, block); });
}

Buffer<std::int64_t> PlaceSums(Executor& executor, const CellMatrix::View f) {
  return Offsets<std::int64_t>(
      executor, f.num_column_blocks, [=] CERES_GPU_KERNEL(std::int64_t block) {
        return NumRuns(f, block) * f.width(block) * f.width(block);
      });
}

}  // namespace

SchurDiagonal::SchurDiagonal(Executor& executor, const Structure& structure,
                             bool eliminates)
    : executor_(executor),
      structure_(structure),
      sources_(ListSources(executor, structure.e.view, structure.f.view,
                           eliminates)),
      run_begin_(CountRuns(executor, structure.f.view)),
      sum_begin_(PlaceSums(executor, structure.f.view)),
      num_runs_(Total(executor, run_begin_)),
      sums_(executor.memory(), Total(executor, sum_begin_)) {}

void SchurDiagonal::Form(const double* jacobian, const double* inverse_factors,
                         const double* reduced_damping,
                         const BlockJacobi::Blocks& blocks) {
  const ColumnLayout& columns = structure_.columns;
  ForEachSized<kLanesPerRun>(
      executor_, columns, num_runs_,
      SumRun{structure_.f.view, columns.eliminated_begin.data(),
             columns.max_eliminated_size, sources_.data(), run_begin_.data(),
             sum_begin_.data(), jacobian, inverse_factors, sums_.data()});
  AddRuns(executor_, sum_begin_.data(), sums_.data(), reduced_damping, blocks);
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
