#include "linear/schur_solver.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

SchurSolver::SchurSolver(Executor& executor, const LinearSolverOptions& options,
                         const Structure& structure,
                         const NormalEquations& equations,
                         const double* damping)
    : structure_(structure),
      equations_(equations),
      damping_(damping),
      eliminator_(executor, structure),
      reduced_rhs_(executor.memory(), structure.columns.num_reduced_columns()),
      timer_(executor) {
  statistics_.reduced_system_size = reduced_rhs_.size();
  if (reduced_rhs_.empty()) return;
  reduced_solver_ = ReducedSolver::Create(
      executor, options,
      {structure, equations, eliminator_,
       damping + structure.columns.num_eliminated_columns},
      &statistics_);
}

LinearSolveResult SchurSolver::Solve(double radius, double* y) {
  statistics();
  timer_.Mark(kStart);
  eliminator_.Eliminate(equations_, damping_, reduced_rhs_.data());
  if (reduced_solver_) reduced_solver_->Form();
  timer_.Mark(kEliminated);

  LinearSolveResult result;
  if (reduced_solver_)
    result =
        reduced_solver_->Solve(reduced_rhs_.data(), radius,
                               y + structure_.columns.num_eliminated_columns);
  timer_.Mark(last_unread_mark_ = kReducedSolved);
  if (!result.succeeded) {
    ++statistics_.num_failures;
    return result;
  }

  eliminator_.BackSubstitute(y);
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
