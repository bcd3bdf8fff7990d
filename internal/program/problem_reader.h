// Lowers a ceres::Problem to a Program, through Ceres's public getters.
//
// Sets, blocks and batches are numbered by first use in the list of residual
// blocks, so that no result depends on where the heap put things. Unused
// parameter blocks are left out.

#ifndef CERES_GPU_INTERNAL_PROGRAM_PROBLEM_READER_H_
#define CERES_GPU_INTERNAL_PROGRAM_PROBLEM_READER_H_

#include "ceres/solver.h"
#include "program/program.h"

namespace ceres_gpu::internal {

// `ordering`, which may be null, is for a Schur solver and is not changed.
// Throws InvalidProblem where ceres::Solve would fail, and LeftToCeres where it
// would change to a solver that is not of the Schur type.
Program ReadProblem(const ceres::Problem& problem,
                    const ceres::ParameterBlockOrdering* ordering,
                    int num_threads);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PROGRAM_PROBLEM_READER_H_
