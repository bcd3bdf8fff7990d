// A task collects one block row, and marks the columns that it has met.

#include <algorithm>
#include <vector>

#include "linear/schur_pattern.h"

namespace ceres_gpu::internal::host {

Buffer<std::uint64_t> FindSchurBlocks(Executor& executor,
                                      const CellMatrix::View& f,
                                      const CellMatrix::View& z) {
  constexpr int kPrefetchDistance = 8;
  const std::int32_t num_blocks = f.num_column_blocks;
  std::vector<std::vector<std::int32_t>> rows(num_blocks);
  std::vector<std::vector<std::int32_t>> marks(executor.num_threads());
  ParallelFor(
      executor.num_threads(), num_blocks, [&](std::int64_t i, int thread) {
        std::vector<std::int32_t>& last_met_in = marks[thread];
        last_met_in.resize(num_blocks, -1);
        std::vector<std::int32_t> row;
        for (const CellMatrix::View& matrix : {f, z}) {
          const int end = matrix.by_column_begin[i + 1];
          for (int k = matrix.by_column_begin[i]; k < end; ++k) {
            Prefetch(matrix.cells +
                     matrix.by_column[std::min(k, end - 1 - kPrefetchDistance) +
                                      kPrefetchDistance]);
            const Cell* first = matrix.cells + matrix.by_column[k];
            for (const Cell* cell = first;
                 cell != matrix.cells + matrix.num_cells &&
                 cell->first_row == first->first_row;
                 ++cell) {
              if (std::exchange(last_met_in[cell->column_block],
                                static_cast<std::int32_t>(i)) != i)
                row.push_back(cell->column_block);
            }
          }
        }
        std::sort(row.begin(), row.end());
        rows[i] = std::move(row);
      });

  const Buffer<std::int64_t> begin = Offsets<std::int64_t>(
      executor, num_blocks, [&](std::int64_t i) { return rows[i].size(); });
  Buffer<std::uint64_t> keys =
      Allocate<std::uint64_t>(executor, Total(executor, begin));
  const int bits = BitsFor(num_blocks);
  executor.ForEachTeam<1>(num_blocks, [&](std::int64_t i, Team<1>) {
    std::uint64_t* key = keys.data() + begin.data()[i];
    for (const std::int32_t j : rows[i]) *key++ = i << bits | j;
  });
  return keys;
}

}  // namespace ceres_gpu::internal::host
