// Lowers an ArrayProblem to a Program, without copying its arrays.

#ifndef CERES_GPU_INTERNAL_PROGRAM_ARRAY_READER_H_
#define CERES_GPU_INTERNAL_PROGRAM_ARRAY_READER_H_

#include "ceres_gpu/array_problem.h"
#include "program/program.h"

namespace ceres_gpu::internal {

// Set i is parameter array i, and batch i is residual array i. Throws
// InvalidProblem for a wrong length, size or id. The arrays' contents are
// checked later, where they are used.
Program ReadArrays(const ArrayProblem& problem);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PROGRAM_ARRAY_READER_H_
