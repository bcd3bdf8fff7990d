// Chooses the blocks to eliminate: a set of which no two share a residual
// block.

#ifndef CERES_GPU_INTERNAL_PROGRAM_INDEPENDENT_SET_H_
#define CERES_GPU_INTERNAL_PROGRAM_INDEPENDENT_SET_H_

#include <cstdint>

#include "program/incidence.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

enum class Role : std::uint8_t {
  kNone,  // Constant or unused.
  kUndecided,
  kEliminated,
  kReduced,
};

// Gives each block its role. With `eliminate`, that follows the program's
// ordering if it has one, and throws InvalidProblem if its first group is not
// independent. Otherwise the choice is greedy, lowest degree first.
Buffer<Role> ChooseRoles(Executor& executor, const Program& program,
                         const Incidence& incidence, bool eliminate);

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_PROGRAM_INDEPENDENT_SET_H_
