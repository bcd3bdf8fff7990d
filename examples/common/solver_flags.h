// The flags that choose the linear solver and its precision.

#ifndef CERES_GPU_EXAMPLES_COMMON_SOLVER_FLAGS_H_
#define CERES_GPU_EXAMPLES_COMMON_SOLVER_FLAGS_H_

#include <string>

#include "ceres_gpu/solver.h"
#include "common/command_line.h"
#include "common/machine_flags.h"

namespace ceres_gpu::examples {

FlagGroup LinearSolverFlags();

// Sets `options` from LinearSolverFlags and MachineFlags, except for the
// library, and never starts CUDA. Throws std::invalid_argument for a bad value.
void ApplySolverFlags(Solver::Options* options);

// Sets the library as ResolveLibrary does, and for kCuda requires the GPU.
void SetLibrary(Library library, Solver::Options* options);

// Sets what a value of --linear_solver stands for.
void SetLinearSolver(const std::string& name, Solver::Options* options);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_COMMON_SOLVER_FLAGS_H_
