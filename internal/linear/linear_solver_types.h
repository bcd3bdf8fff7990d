// What the linear solver is asked for, and what it reports, on either side.

#ifndef CERES_GPU_INTERNAL_LINEAR_LINEAR_SOLVER_TYPES_H_
#define CERES_GPU_INTERNAL_LINEAR_LINEAR_SOLVER_TYPES_H_

#include <cstdint>
#include <set>
#include <string>

#include "ceres/types.h"
#include "ceres_gpu/dense_cholesky.h"

namespace ceres_gpu::internal {

struct LinearSolverOptions {
  bool eliminates() const { return type != ceres::DENSE_NORMAL_CHOLESKY; }

  ceres::LinearSolverType type = ceres::DENSE_SCHUR;
  DenseCholesky::Options cholesky;
};

struct LinearSolveResult {
  // A numerical failure makes the step invalid. Any other is thrown.
  bool succeeded = true;
  int num_iterations = 1;
};

struct PhaseTime {
  void Add(double more_seconds) {
    seconds += more_seconds;
    ++calls;
  }

  double seconds = 0;
  int calls = 0;
};

struct LinearSolverStatistics {
  std::string reduced_solver;
  std::int64_t reduced_system_size = 0;
  PhaseTime eliminate;
  PhaseTime reduced_solve;
  PhaseTime backsubstitute;

  std::set<std::string> precisions;
  int num_low_precision_factorizations = 0;
  int num_refinement_iterations = 0;
  int num_fp64_refactorizations = 0;
  int num_failures = 0;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_LINEAR_LINEAR_SOLVER_TYPES_H_
