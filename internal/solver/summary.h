// Fills in the fields of a Summary that the minimizer does not.

#ifndef CERES_GPU_INTERNAL_SOLVER_SUMMARY_H_
#define CERES_GPU_INTERNAL_SOLVER_SUMMARY_H_

#include "ceres_gpu/solver.h"
#include "minimizer/model.h"

namespace ceres_gpu::internal {

// What is known before the problem is read.
void SummarizeOptions(const Solver::Options& options, Solver::Summary* summary);

void SummarizeGivenSize(const ProblemSize& size, Solver::Summary* summary);

void SummarizeModel(const Program& program, const ModelOptions& options,
                    const ModelStatistics& statistics,
                    Solver::Summary* summary);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_SOLVER_SUMMARY_H_
