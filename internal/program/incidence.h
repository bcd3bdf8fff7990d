// Which parameter blocks each residual block touches, as flat tables.

#ifndef CERES_GPU_INTERNAL_PROGRAM_INCIDENCE_H_
#define CERES_GPU_INTERNAL_PROGRAM_INCIDENCE_H_

#include <cstdint>
#include <vector>

#include "platform/executor.h"
#include "program/program.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// A row is a residual block, and a slot is one of its arguments.
struct Incidence {
  struct View {
    const std::int32_t* slot_begin;  // By row, and one more.
    const std::int32_t* slot_row;
    const std::int32_t* slot_block;
    // By block: 0 if it is constant or unused.
    const std::int32_t* tangent_size;
    // By block: the number of rows that it is in.
    const std::uint64_t* degree;
  };

  View view() const {
    return {slot_begin.data(), slot_row.data(), slot_block.data(),
            tangent_size.data(), degree.data()};
  }

  // The program's index arrays, by batch and argument.
  std::vector<std::vector<Borrowed<std::int32_t>>> indices;
  // By row, and one more: its first residual.
  Buffer<std::int32_t> residual_begin;
  Buffer<std::int32_t> slot_begin;
  Buffer<std::int32_t> slot_row;
  Buffer<std::int32_t> slot_block;
  Buffer<std::int32_t> tangent_size;
  Buffer<std::uint64_t> degree;
};

// Throws InvalidProblem for an index out of range, or a residual block that
// takes one parameter block twice.
Incidence FindIncidence(Executor& executor, const Program& program);

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_PROGRAM_INCIDENCE_H_
