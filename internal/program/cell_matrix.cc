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

// Returns the value after the row block's last.
CERES_GPU_INLINE std::int64_t PlaceRow(const CellMatrix::View& matrix,
                                       Cell* cells, std::int64_t row_block,
                                       std::int64_t offset) {
  const int height = matrix.height(row_block);
  for (int i = matrix.cell_begin[row_block];
       i < matrix.cell_begin[row_block + 1]; ++i) {
    cells[i].extent = detail::Placement(offset, height);
    offset += std::int64_t{height} * matrix.width(cells[i].column_block);
  }
  return offset;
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
    cells[rank[i]] = {detail::Placement(0, 0), rows.begin[row_block],
                      column_block};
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

Buffer<std::int64_t> PlaceCells(Executor& executor, CellMatrix* first,
                                CellMatrix* second) {
  const bool has_second = second != nullptr;
  const CellMatrix::View a = first->view;
  const CellMatrix::View b = has_second ? second->view : a;
  Cell* a_cells = first->cells.data();
  Cell* b_cells = has_second ? second->cells.data() : nullptr;
  Buffer<std::int64_t> offsets = Offsets<std::int64_t>(
      executor, a.num_row_blocks, [=] CERES_GPU_KERNEL(std::int64_t row) {
        return a.RowValues(row) + (has_second ? b.RowValues(row) : 0);
      });
  const std::int64_t* begin = offsets.data();
  executor.ForEach(a.num_row_blocks, [=] CERES_GPU_KERNEL(std::int64_t row) {
    const std::int64_t offset = PlaceRow(a, a_cells, row, begin[row]);
    if (has_second) PlaceRow(b, b_cells, row, offset);
  });
  return offsets;
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
