#include "linear/schur_solver.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

SchurSolver::SchurSolver(Executor& executor, const LinearSolverOptions& options,
                         const Structure& structure,
                         const NormalEquations& equations,
                         const double* damping)
    : num_eliminated_columns_(structure.columns.num_eliminated_columns),
      reduced_rhs_(executor.memory(), structure.columns.num_reduced_columns()),
      choice_(executor, options, {structure, equations, damping}, &statistics_),
      reduced_solver_(choice_.Create()),
      timer_(executor) {
  statistics_.reduced_system_size = reduced_rhs_.size();
}

LinearSolveResult SchurSolver::Solve(double radius, double* y) {
  statistics();
  timer_.Mark(kStart);
  if (last_result_ && choice_.Reconsider(*last_result_)) {
    reduced_solver_.reset();
    reduced_solver_ = choice_.Create();
  }
  reduced_solver_->Eliminate(reduced_rhs_.data());
  timer_.Mark(kEliminated);
  const LinearSolveResult result = reduced_solver_->Solve(
      reduced_rhs_.data(), radius, y + num_eliminated_columns_);
  last_result_ = result;
  timer_.Mark(last_unread_mark_ = kReducedSolved);
  if (!result.succeeded) {
    ++statistics_.num_failures;
    return result;
  }

  reduced_solver_->BackSubstitute(y);
  timer_.Mark(last_unread_mark_ = kBackSubstituted);
  return result;
}

const LinearSolverStatistics& SchurSolver::statistics() {
  if (last_unread_mark_ >= kReducedSolved) {
    statistics_.eliminate.Add(timer_.SecondsUpTo(kEliminated));
    statistics_.reduced_solve.Add(timer_.SecondsUpTo(kReducedSolved));
  }
  if (last_unread_mark_ == kBackSubstituted)
    statistics_.backsubstitute.Add(timer_.SecondsUpTo(kBackSubstituted));
  last_unread_mark_ = kStart;
  return statistics_;
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
