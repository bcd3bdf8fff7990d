// Solves the reduced system S yf = rhs of schur_eliminator.h.

#ifndef CERES_GPU_INTERNAL_LINEAR_REDUCED_SOLVER_H_
#define CERES_GPU_INTERNAL_LINEAR_REDUCED_SOLVER_H_

#include <memory>

#include "linear/linear_solver_types.h"
#include "linear/schur_eliminator.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// What S is made of. It all outlives the solver, with new values at each step.
struct ReducedSystem {
  const Structure& structure;
  const NormalEquations& equations;
  const SchurEliminator& eliminator;
  // The diagonal of Df.
  const double* damping;
};

class ReducedSolver {
 public:
  // Chooses the method. Throws LeftToCeres if none suits.
  static std::unique_ptr<ReducedSolver> Create(
      Executor& executor, const LinearSolverOptions& options,
      const ReducedSystem& system, LinearSolverStatistics* statistics);

  virtual ~ReducedSolver() = default;

  // Forms what the method needs of S.
  virtual void Form() = 0;
  virtual LinearSolveResult Solve(const double* rhs, double radius,
                                  double* solution) = 0;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_REDUCED_SOLVER_H_
