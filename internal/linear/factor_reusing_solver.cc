#include "linear/factor_reusing_solver.h"

#include <algorithm>

#include "linear/dense_reduced_solver.h"
#include "linear/implicit_schur.h"
#include "linear/reduced_cg.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

// What a step usually takes with the factor of the step before.
constexpr int kFreshIterations = 3;

class FactorReusingSolver final : public ReducedSolver {
 public:
  FactorReusingSolver(Executor& executor, const LinearSolverOptions& options,
                      const ReducedSystem& system, FactorReuse reuse,
                      LinearSolverStatistics* statistics)
      : options_(options),
        break_even_iterations_(reuse.break_even_iterations),
        statistics_(statistics),
        dense_(executor, options, system, statistics),
        schur_(executor, system),
        cg_(executor, options_, system.size(),
            system.structure.num_jacobian_values),
        second_rhs_(executor.memory(), system.size()),
        num_due_factorizations_(reuse.num_first_factorizations) {
    options_.max_iterations =
        std::min(options.max_iterations, break_even_iterations_);
  }

  void Eliminate(double* rhs) override {
    factors_ = num_due_factorizations_ > 0;
    factors_ ? dense_.Eliminate(rhs) : schur_.Eliminate(rhs);
  }

  LinearSolveResult Solve(const double* rhs, double radius,
                          double* solution) override {
    if (factors_) return FactorAndSolve(rhs, radius, solution);
    const LinearSolveResult result =
        cg_.Solve([this](const double* x, double* y) { schur_.Multiply(x, y); },
                  dense_.Factor(), rhs, solution);
    if (result.converged) {
      statistics_->reduced_solver = "implicit CG, earlier factor";
      spare_iterations_ -=
          std::max(0, result.num_iterations - kFreshIterations);
      if (spare_iterations_ <= 0) num_due_factorizations_ = 1;
      pause_ = 1;
      return result;
    }
    num_due_factorizations_ = pause_ *= 2;
    Eliminate(second_rhs_.data());
    return FactorAndSolve(second_rhs_.data(), radius, solution);
  }

  void BackSubstitute(double* y) override {
    factors_ ? dense_.BackSubstitute(y) : schur_.BackSubstitute(y);
  }

 private:
  LinearSolveResult FactorAndSolve(const double* rhs, double radius,
                                   double* solution) {
    statistics_->reduced_solver = DenseReducedSolver::kName;
    const LinearSolveResult result = dense_.Solve(rhs, radius, solution);
    if (result.succeeded) --num_due_factorizations_;
    spare_iterations_ = break_even_iterations_ - kFreshIterations;
    return result;
  }

  LinearSolverOptions options_;
  const int break_even_iterations_;
  LinearSolverStatistics* statistics_;
  DenseReducedSolver dense_;
  ImplicitSchur schur_;
  ReducedCg cg_;
  // For a step that factors after all.
  Buffer<double> second_rhs_;
  // Whether this step factors.
  bool factors_ = true;
  // So many must succeed before a factor is reused again.
  std::int64_t num_due_factorizations_;
  // How many were due after the last of a row of failures to converge.
  std::int64_t pause_ = 1;
  // Those that the factor's age may still cost.
  int spare_iterations_ = 0;
};

}  // namespace

std::unique_ptr<ReducedSolver> CreateFactorReusingSolver(
    Executor& executor, const LinearSolverOptions& options,
    const ReducedSystem& system, FactorReuse reuse,
    LinearSolverStatistics* statistics) {
  return std::make_unique<FactorReusingSolver>(executor, options, system, reuse,
                                               statistics);
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
