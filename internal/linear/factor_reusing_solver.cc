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
        num_first_factorizations_(reuse.num_first_factorizations),
        statistics_(statistics),
        dense_(executor, options, system, statistics),
        schur_(executor, system),
        cg_(executor, options_, system.size(),
            system.structure.num_jacobian_values) {
    options_.max_iterations =
        std::min(options.max_iterations, reuse.break_even_iterations);
  }

  void Eliminate(double* rhs) override {
    factors_ = needs_factor_;
    factors_ ? dense_.Eliminate(rhs) : schur_.Eliminate(rhs);
  }

  LinearSolveResult Solve(const double* rhs, double radius,
                          double* solution) override {
    return factors_ ? FactorAndSolve(rhs, radius, solution)
                    : Iterate(rhs, solution);
  }

  void BackSubstitute(double* y) override {
    factors_ ? dense_.BackSubstitute(y) : schur_.BackSubstitute(y);
  }

 private:
  LinearSolveResult FactorAndSolve(const double* rhs, double radius,
                                   double* solution) {
    const LinearSolveResult result = dense_.Solve(rhs, radius, solution);
    needs_factor_ =
        ++num_factorizations_ < num_first_factorizations_ || !result.succeeded;
    spare_iterations_ = options_.max_iterations - kFreshIterations;
    return result;
  }

  LinearSolveResult Iterate(const double* rhs, double* solution) {
    statistics_->reduced_solver = "dense Cholesky, reused by CG";
    const LinearSolveResult result =
        cg_.Solve([this](const double* x, double* y) { schur_.Multiply(x, y); },
                  dense_.Factor(), rhs, solution);
    spare_iterations_ -= std::max(0, result.num_iterations - kFreshIterations);
    needs_factor_ = !result.succeeded || result.num_iterations == 0 ||
                    spare_iterations_ <= 0;
    return result;
  }

  LinearSolverOptions options_;
  const int num_first_factorizations_;
  LinearSolverStatistics* statistics_;
  DenseReducedSolver dense_;
  ImplicitSchur schur_;
  ReducedCg cg_;
  // For this step, and for the next.
  bool factors_ = true;
  bool needs_factor_ = true;
  int num_factorizations_ = 0;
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
