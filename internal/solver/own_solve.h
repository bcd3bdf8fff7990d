// Solves a Program with our own minimizer, on the GPU if that is wanted and
// possible, and otherwise on the CPU.

#ifndef CERES_GPU_INTERNAL_SOLVER_OWN_SOLVE_H_
#define CERES_GPU_INTERNAL_SOLVER_OWN_SOLVE_H_

#include <functional>

#include "ceres_gpu/solver.h"
#include "platform/stopwatch.h"
#include "program/program.h"

namespace ceres_gpu::internal {

// CUDA starts while `read` runs. Fills in the summary, except for the options
// and the total time. Throws InvalidProblem and LeftToCeres, and passes on what
// the user's own code throws; the user's values are then as they were.
void SolveOurselves(const Solver::Options& options, bool try_gpu,
                    const std::function<Program()>& read,
                    const Stopwatch& solve_time, Solver::Summary* summary);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_SOLVER_OWN_SOLVE_H_
