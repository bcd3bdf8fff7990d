// One way to solve the reduced system S yf = rhs of schur_eliminator.h, with
// the elimination before it and the back-substitution after it.

#ifndef CERES_GPU_INTERNAL_LINEAR_REDUCED_SOLVER_H_
#define CERES_GPU_INTERNAL_LINEAR_REDUCED_SOLVER_H_

#include <memory>

#include "linear/linear_solver_types.h"
#include "linear/schur_eliminator.h"
#include "linear/schur_product.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// What S is made of. It all outlives the solver, with new values at each step.
struct ReducedSystem {
  std::int32_t size() const { return structure.columns.num_reduced_columns(); }
  const double* reduced_damping() const {
    return damping + structure.columns.num_eliminated_columns;
  }

  const Structure& structure;
  const NormalEquations& equations;
  // The diagonal of D.
  const double* damping;
};

class ReducedSolver {
 public:
  virtual ~ReducedSolver() = default;

  // Computes the right-hand side, and what the method needs of S.
  virtual void Eliminate(double* rhs) = 0;
  virtual LinearSolveResult Solve(const double* rhs, double radius,
                                  double* solution) = 0;
  // Fills in ye, given yf. y has both.
  virtual void BackSubstitute(double* y) = 0;
};

// The base of the methods that form S, from Z.
class FormedReducedSolver : public ReducedSolver {
 public:
  void Eliminate(double* rhs) final;
  void BackSubstitute(double* y) final { eliminator_.BackSubstitute(y); }

 protected:
  FormedReducedSolver(Executor& executor, const ReducedSystem& system);

  const ReducedSystem& system() const { return system_; }

 private:
  virtual SchurTarget target() = 0;

  const ReducedSystem system_;
  SchurEliminator eliminator_;
  // Null if every block is eliminated.
  std::unique_ptr<SchurProduct> product_;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_REDUCED_SOLVER_H_
