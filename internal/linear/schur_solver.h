// Solves the damped normal equations (J'J + D) y = J'r in three timed phases:
// eliminate, solve the reduced system, and back-substitute. With nothing to
// eliminate, the reduced system is the whole.

#ifndef CERES_GPU_INTERNAL_LINEAR_SCHUR_SOLVER_H_
#define CERES_GPU_INTERNAL_LINEAR_SCHUR_SOLVER_H_

#include <memory>
#include <optional>

#include "linear/solver_choice.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

class SchurSolver {
 public:
  // `damping` is the diagonal of D. It and `equations` are read at each Solve.
  SchurSolver(Executor& executor, const LinearSolverOptions& options,
              const Structure& structure, const NormalEquations& equations,
              const double* damping);

  // D is a diagonal divided by `radius`. On the device, y may still be under
  // way.
  LinearSolveResult Solve(double radius, double* y);

  // Waits for the last Solve.
  const LinearSolverStatistics& statistics();

 private:
  enum Mark { kStart, kEliminated, kReducedSolved, kBackSubstituted };

  const std::int32_t num_eliminated_columns_;
  LinearSolverStatistics statistics_;
  Buffer<double> reduced_rhs_;
  SolverChoice choice_;
  std::unique_ptr<ReducedSolver> reduced_solver_;
  std::optional<LinearSolveResult> last_result_;
  PhaseTimer timer_;
  // The last mark whose time is not in the statistics yet.
  Mark last_unread_mark_ = kStart;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_SCHUR_SOLVER_H_
