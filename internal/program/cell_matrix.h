// The pattern of a block-sparse matrix. Its non-zero blocks, the cells, are
// each dense and row-major, in an array of values that is kept elsewhere.

#ifndef CERES_GPU_INTERNAL_PROGRAM_CELL_MATRIX_H_
#define CERES_GPU_INTERNAL_PROGRAM_CELL_MATRIX_H_

#include <cstdint>

#include "ceres_gpu/detail/batch.h"
#include "platform/executor.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// Vector code may read this many values past the last cell of a matrix.
inline constexpr std::int64_t kValuePadding = 8;

// What a kernel needs of a cell, in one load.
struct alignas(16) Cell {
  CERES_GPU_INLINE std::int64_t offset() const { return extent.offset(); }
  CERES_GPU_INLINE int height() const { return extent.stride(); }

  detail::Placement extent;
  std::int32_t first_row;
  std::int32_t column_block;
};

struct CellMatrix {
  struct View {
    CERES_GPU_INLINE int width(std::int32_t column_block) const {
      return column_begin[column_block + 1] - column_begin[column_block];
    }
    CERES_GPU_INLINE int height(std::int64_t row_block) const {
      return row_begin[row_block + 1] - row_begin[row_block];
    }

    std::int32_t num_row_blocks;
    std::int32_t num_column_blocks;
    std::int32_t num_cells;
    // By block, and one more: its first row or column.
    const std::int32_t* row_begin;
    const std::int32_t* column_begin;
    // The cells in order of row block, then column block.
    const Cell* cells;
    const std::int32_t* cell_row_block;
    const std::int32_t* cell_begin;  // By row block, and one more.
    // The cells' numbers in order of column block, then row block.
    const std::int32_t* by_column;
    const std::int32_t* by_column_begin;  // By column block, and one more.
  };

  View view = {};
  Buffer<Cell> cells;
  Buffer<std::int32_t> cell_row_block;
  Buffer<std::int32_t> cell_begin;
  Buffer<std::int32_t> by_column;
  Buffer<std::int32_t> by_column_begin;
};

// The things that make up a matrix, each in one cell; several may share a cell.
struct Entries {
  // row_block << column_bits | column_block.
  Buffer<std::uint64_t> keys;
  // What each entry stands for.
  Buffer<std::int32_t> items;
  // Set by BuildCellMatrix. By cell, and one more: its first entry.
  Buffer<std::int32_t> cell_begin;
};

// The blocks of one dimension of a matrix. `begin` must outlive the matrix.
struct Partition {
  int bits() const { return BitsFor(num_blocks); }

  std::int32_t num_blocks;
  const std::int32_t* begin;
};

// Makes a cell for each distinct key, and sorts the entries by cell. The cells
// have no place among the values until PlaceCells.
CellMatrix BuildCellMatrix(Executor& executor, Partition rows,
                           Partition columns, Entries* entries);

// Places the cells one after the other, and returns the number of values.
std::int64_t PlaceCells(Executor& executor, CellMatrix* matrix);

// Places the cells of two matrices with the same row blocks, so that each row
// block's values are together, those of `first` first. Returns, by row block
// and one more, its first value.
Buffer<std::int64_t> PlaceCellsTogether(Executor& executor, CellMatrix* first,
                                        CellMatrix* second);

// Makes an entry for each candidate c for which key(c) is not kNoEntry.
inline constexpr std::uint64_t kNoEntry = ~std::uint64_t{0};
template <class Key>
Entries SelectEntries(Executor& executor, std::int64_t num_candidates,
                      const Key& key) {
  const Buffer<std::int32_t> ranks = Offsets<std::int32_t>(
      executor, num_candidates,
      [=] CERES_GPU_KERNEL(std::int64_t c) { return key(c) != kNoEntry; });
  const std::int32_t count = Total(executor, ranks);
  Entries entries{Allocate<std::uint64_t>(executor, count),
                  Allocate<std::int32_t>(executor, count),
                  {}};
  const std::int32_t* rank = ranks.data();
  std::uint64_t* keys = entries.keys.data();
  std::int32_t* items = entries.items.data();
  executor.ForEach(num_candidates, [=] CERES_GPU_KERNEL(std::int64_t c) {
    if (rank[c] == rank[c + 1]) return;
    keys[rank[c]] = key(c);
    items[rank[c]] = static_cast<std::int32_t>(c);
  });
  return entries;
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_PROGRAM_CELL_MATRIX_H_
