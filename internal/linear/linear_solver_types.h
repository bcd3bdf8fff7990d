// What the linear solver is asked for, and what it reports, on either side.

#ifndef CERES_GPU_INTERNAL_LINEAR_LINEAR_SOLVER_TYPES_H_
#define CERES_GPU_INTERNAL_LINEAR_LINEAR_SOLVER_TYPES_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "ceres/types.h"
#include "ceres_gpu/dense_cholesky.h"

namespace ceres_gpu::internal {

// The ways to solve the reduced system.
enum class ReducedMethod {
  kDenseCholesky,
  kSparseCholesky,
  kExplicitCg,
  kImplicitCg,
};

struct LinearSolverOptions {
  bool eliminates() const { return type != ceres::DENSE_NORMAL_CHOLESKY; }

  ceres::LinearSolverType type = ceres::DENSE_SCHUR;
  // With SPARSE_SCHUR, also considers conjugate gradients.
  bool is_automatic = false;
  // Of the residual blocks. The more, the dearer is a further step.
  double host_evaluated_share = 1;
  DenseCholesky::Options cholesky;

  // As in ceres::Solver::Options. The preconditioner is JACOBI or SCHUR_JACOBI.
  ceres::PreconditionerType preconditioner = ceres::SCHUR_JACOBI;
  bool use_explicit_schur_complement = false;
  double eta = 0.1;
  int min_iterations = 0;
  int max_iterations = 500;

  // For tests: a sparse factorisation at any size, by CHOLMOD or in tiles.
  enum class SparseFactor { kCholmod, kTiles };
  std::optional<SparseFactor> forced_sparse_factor;
  // For tests: a dense factor serves further steps, at any size.
  bool forces_factor_reuse = false;
};

struct LinearSolveResult {
  // A numerical failure makes the step invalid. Any other is thrown.
  bool succeeded = true;
  int num_iterations = 1;
  // False where conjugate gradients stopped short of their rule.
  bool converged = true;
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
  // What solved the last step.
  ReducedMethod method = ReducedMethod::kDenseCholesky;
  std::string reduced_solver;
  // Why that is not what the options asked for; empty if it is.
  std::string step_down_reason;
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
