// The block structure of a program's Jacobian J = [E F].
//
// E has the columns of the eliminated blocks, and at most one cell a row block.
// F has those of the reduced blocks. Both keep their values in one array,
// residual block after residual block, so that a range of residual blocks is a
// range of values.

#ifndef CERES_GPU_INTERNAL_PROGRAM_STRUCTURE_H_
#define CERES_GPU_INTERNAL_PROGRAM_STRUCTURE_H_

#include <cstdint>
#include <vector>

#include "program/cell_matrix.h"
#include "program/column_layout.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

struct Structure {
  // Whether some Jacobian values may belong to no argument, and must be zero.
  bool has_gaps() const {
    return columns.num_unmerged_blocks > columns.num_reduced_blocks();
  }

  // The program's index arrays, by batch and argument.
  std::vector<std::vector<Borrowed<std::int32_t>>> indices;
  ColumnLayout columns;
  // By residual block, and one more: its first residual and Jacobian value.
  Buffer<std::int32_t> residual_begin;
  Buffer<std::int64_t> jacobian_begin;
  std::int64_t num_jacobian_values = 0;
  CellMatrix e;
  CellMatrix f;
  // By slot: where that argument's Jacobian goes.
  Buffer<detail::Placement> placements;
  // Without the constant and unused blocks, and the residual blocks of only
  // those.
  ProblemSize reduced_size;
};

// The values of the corrected residuals and tangent Jacobian at one point.
struct Linearization {
  Linearization() = default;
  Linearization(Executor& executor, const Program& program,
                const Structure& structure);

  Buffer<double> jacobian;
  Buffer<double> residuals;
};

// Without `eliminate`, E is empty. Throws InvalidProblem.
Structure Analyze(Executor& executor, const Program& program, bool eliminate);

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_PROGRAM_STRUCTURE_H_
