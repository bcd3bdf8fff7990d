// The order of the Jacobian's columns: the eliminated blocks, then the reduced.
//
// Reduced blocks that meet exactly the same rows of eliminated blocks, such as
// one image's rotation, translation and own intrinsics, are merged into one
// column block. That turns nine small block products into one large one.

#ifndef CERES_GPU_INTERNAL_PROGRAM_COLUMN_LAYOUT_H_
#define CERES_GPU_INTERNAL_PROGRAM_COLUMN_LAYOUT_H_

#include <cstdint>
#include <vector>

#include "program/independent_set.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

struct ColumnLayout {
  std::int32_t num_eliminated_blocks() const {
    return static_cast<std::int32_t>(eliminated_begin.size()) - 1;
  }
  std::int32_t num_reduced_blocks() const {
    return static_cast<std::int32_t>(reduced_begin.size()) - 1;
  }
  std::int32_t num_reduced_columns() const {
    return reduced_begin_on_host.back();
  }
  std::int32_t num_columns() const {
    return num_eliminated_columns + num_reduced_columns();
  }

  // The size of the eliminated blocks, or 0 if they differ.
  int uniform_eliminated_size() const {
    return std::int64_t{max_eliminated_size} * num_eliminated_blocks() ==
                   num_eliminated_columns
               ? max_eliminated_size
               : 0;
  }

  // By parameter block: its first column, or -1.
  Buffer<std::int32_t> first_column;
  // By parameter block: its column block, among the eliminated or the reduced.
  Buffer<std::int32_t> column_block;
  // By column block, and one more: its first column, counted within its part.
  Buffer<std::int32_t> eliminated_begin;
  Buffer<std::int32_t> reduced_begin;
  std::vector<std::int32_t> reduced_begin_on_host;

  std::int32_t num_eliminated_columns = 0;
  int max_eliminated_size = 0;
  // The reduced parameter blocks, before merging.
  std::int32_t num_unmerged_blocks = 0;
};

ColumnLayout LayOutColumns(Executor& executor, const Program& program,
                           const Incidence& incidence,
                           const Buffer<Role>& roles);

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_PROGRAM_COLUMN_LAYOUT_H_
