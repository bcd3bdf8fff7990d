// What the options and the environment ask for, in the terms of the layers
// below.

#ifndef CERES_GPU_INTERNAL_SOLVER_OPTIONS_H_
#define CERES_GPU_INTERNAL_SOLVER_OPTIONS_H_

#include "ceres_gpu/solver.h"
#include "minimizer/model.h"

namespace ceres_gpu::internal {

// The options with CERES_GPU_BACKEND and automatic_linear_solver applied.
// Throws InvalidProblem if they, or that variable, are not valid.
Solver::Options ResolveOptions(const Solver::Options& options);

bool AsksForGpu(const Solver::Options& options);

// The options without the GPU libraries, which Ceres may have been built
// without.
ceres::Solver::Options WithoutCuda(const ceres::Solver::Options& options);

int UsableThreads(const Solver::Options& options);

ModelOptions MakeModelOptions(const Solver::Options& options, bool on_gpu);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_SOLVER_OPTIONS_H_
