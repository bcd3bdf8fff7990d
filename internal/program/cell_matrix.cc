#include "program/cell_matrix.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

// Most problems list their residual blocks in order already.
void SortUnlessSorted(Executor& executor, Buffer<std::uint64_t>* keys,
                      Buffer<std::int32_t>* items, int key_bits) {
  if (keys->size() < 2) return;
  const std::uint64_t* key = keys->data();
  if (FindFirst(executor, keys->size() - 1,
                [=] CERES_GPU_KERNEL(std::int64_t i) {
                  return key[i] > key[i + 1];
                })) {
    executor.SortByKey(keys, items, key_bits);
  }
}

void IndexByColumn(Executor& executor, Partition columns, CellMatrix* matrix) {
  const std::int64_t num_cells = matrix->cells.size();
  Buffer<std::uint64_t> keys = Allocate<std::uint64_t>(executor, num_cells);
  matrix->by_column = Allocate<std::int32_t>(executor, num_cells);
  const Cell* cells = matrix->cells.data();
  std::uint64_t* key = keys.data();
  std::int32_t* by_column = matrix->by_column.data();
  executor.ForEach(num_cells, [=] CERES_GPU_KERNEL(std::int64_t i) {
    key[i] = cells[i].column_block;
    by_column[i] = static_cast<std::int32_t>(i);
  });
  SortUnlessSorted(executor, &keys, &matrix->by_column, columns.bits());
  const std::uint64_t* sorted = keys.data();
  matrix->by_column_begin =
      BinOffsets(executor, num_cells, columns.num_blocks,
                 [=] CERES_GPU_KERNEL(std::int64_t i) { return sorted[i]; });
}

// By cell, and one more: the values of the cells before it.
Buffer<std::int64_t> CountValues(Executor& executor,
                                 const CellMatrix::View matrix) {
  return Offsets<std::int64_t>(
      executor, matrix.num_cells, [=] CERES_GPU_KERNEL(std::int64_t i) {
        return std::int64_t{matrix.cells[i].height()} *
               matrix.width(matrix.cells[i].column_block);
      });
}

// Places each cell after `own_before` values of its own matrix, and after those
// of the other matrix's row blocks up to its own plus `row_shift`.
void Place(Executor& executor, CellMatrix* matrix,
           const std::int64_t* own_before, const std::int32_t* other_cell_begin,
           const std::int64_t* other_before, int row_shift) {
  Cell* cells = matrix->cells.data();
  const std::int32_t* row_block = matrix->cell_row_block.data();
  executor.ForEach(matrix->cells.size(), [=] CERES_GPU_KERNEL(std::int64_t i) {
    const Cell cell = cells[i];
    const std::int64_t offset =
        own_before[i] +
        (other_before == nullptr
             ? 0
             : other_before[other_cell_begin[row_block[i] + row_shift]]);
    cells[i] = {detail::Placement(offset, cell.height()), cell.first_row,
                cell.column_block};
  });
}

}  // namespace

CellMatrix BuildCellMatrix(Executor& executor, Partition rows,
                           Partition columns, Entries* entries) {
  const int column_bits = columns.bits();
  SortUnlessSorted(executor, &entries->keys, &entries->items,
                   rows.bits() + column_bits);
  const std::int64_t num_entries = entries->keys.size();
  const std::uint64_t* key = entries->keys.data();
  const Buffer<std::int32_t> ranks = Offsets<std::int32_t>(
      executor, num_entries, [=] CERES_GPU_KERNEL(std::int64_t i) {
        return i == 0 || key[i] != key[i - 1];
      });
  const std::int32_t num_cells = Total(executor, ranks);

  CellMatrix matrix;
  matrix.cells = Allocate<Cell>(executor, num_cells);
  matrix.cell_row_block = Allocate<std::int32_t>(executor, num_cells);
  entries->cell_begin = Allocate<std::int32_t>(executor, num_cells + 1);
  const std::int32_t* rank = ranks.data();
  Cell* cells = matrix.cells.data();
  std::int32_t* cell_row_block = matrix.cell_row_block.data();
  std::int32_t* first_entry = entries->cell_begin.data();
  executor.ForEach(num_entries + 1, [=] CERES_GPU_KERNEL(std::int64_t i) {
    if (i < num_entries && rank[i] == rank[i + 1]) return;
    first_entry[rank[i]] = static_cast<std::int32_t>(i);
    if (i == num_entries) return;
    const auto row_block = static_cast<std::int32_t>(key[i] >> column_bits);
    const auto column_block = static_cast<std::int32_t>(
        key[i] & ((std::uint64_t{1} << column_bits) - 1));
    cells[rank[i]] = {
        detail::Placement(0, rows.begin[row_block + 1] - rows.begin[row_block]),
        rows.begin[row_block], column_block};
    cell_row_block[rank[i]] = row_block;
  });
  entries->keys = {};
  matrix.cell_begin = BinOffsets(
      executor, num_cells, rows.num_blocks,
      [=] CERES_GPU_KERNEL(std::int64_t i) { return cell_row_block[i]; });
  IndexByColumn(executor, columns, &matrix);
  matrix.view = {rows.num_blocks,
                 columns.num_blocks,
                 num_cells,
                 rows.begin,
                 columns.begin,
                 cells,
                 cell_row_block,
                 matrix.cell_begin.data(),
                 matrix.by_column.data(),
                 matrix.by_column_begin.data()};
  return matrix;
}

std::int64_t PlaceCells(Executor& executor, CellMatrix* matrix) {
  const Buffer<std::int64_t> before = CountValues(executor, matrix->view);
  Place(executor, matrix, before.data(), nullptr, nullptr, 0);
  return Total(executor, before);
}

Buffer<std::int64_t> PlaceCellsTogether(Executor& executor, CellMatrix* first,
                                        CellMatrix* second) {
  const Buffer<std::int64_t> first_counts = CountValues(executor, first->view);
  const Buffer<std::int64_t> second_counts =
      CountValues(executor, second->view);
  const std::int64_t* first_before = first_counts.data();
  const std::int64_t* second_before = second_counts.data();
  const std::int32_t* first_begin = first->view.cell_begin;
  const std::int32_t* second_begin = second->view.cell_begin;
  Place(executor, first, first_before, second_begin, second_before, 0);
  Place(executor, second, second_before, first_begin, first_before, 1);
  Buffer<std::int64_t> offsets =
      Allocate<std::int64_t>(executor, first->view.num_row_blocks + 1);
  std::int64_t* begin = offsets.data();
  executor.ForEach(offsets.size(), [=] CERES_GPU_KERNEL(std::int64_t row) {
    begin[row] =
        first_before[first_begin[row]] + second_before[second_begin[row]];
  });
  return offsets;
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
