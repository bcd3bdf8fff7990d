// Chooses how the reduced system is solved, and steps down to a leaner method
// when memory is short: from a dense factor to a sparse one, and from any
// method that forms S to implicit conjugate gradients.
//
// The automatic choice starts with conjugate gradients where a factorisation
// would take longer than they usually do. It changes to the
// factorisation for good once a step has taken longer than that would. A dear
// dense factor then serves several steps.

#ifndef CERES_GPU_INTERNAL_LINEAR_SOLVER_CHOICE_H_
#define CERES_GPU_INTERNAL_LINEAR_SOLVER_CHOICE_H_

#include <memory>
#include <optional>

#include "linear/factor_reusing_solver.h"
#include "linear/method_costs.h"
#include "linear/reduced_solver.h"
#include "linear/sparse_plan.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

class SolverChoice {
 public:
  // The arguments must outlive it and its solvers.
  SolverChoice(Executor& executor, const LinearSolverOptions& options,
               const ReducedSystem& system, LinearSolverStatistics* statistics);

  // If no method fits, throws DeviceError on a device, and std::bad_alloc on
  // the host.
  std::unique_ptr<ReducedSolver> Create();

  // Whether, after a step with this result, Create has a faster solver.
  bool Reconsider(const LinearSolveResult& result);

 private:
  bool Fits(double bytes) const;
  bool DenseFits() const {
    return Fits(costs_.forming_bytes + costs_.dense_bytes);
  }
  // Leaves a plan if a sparse factorisation fits and is faster than a dense
  // one. It looks only as far as may pay against steps of `rival_seconds`.
  void PlanSparse(double rival_seconds);
  void PlanFromPattern();
  // The least `rival_seconds` for which it looks further than it has.
  double SecondsWorthPlanning() const;
  double MeanBlockEntries() const;
  // Of the best factorisation that is known to fit; infinite if none is.
  double FactorizationSeconds() const;
  // Empty unless a dense factor should serve more than one step.
  std::optional<FactorReuse> PlanReuse() const;
  std::unique_ptr<ReducedSolver> CreateDense();
  // These return null if the method is known not to fit.
  std::unique_ptr<ReducedSolver> CreateFactorization();
  std::unique_ptr<ReducedSolver> CreateExplicitCg();
  void LimitCgIterations();
  void StepDown(const std::string& reason);

  Executor& executor_;
  LinearSolverOptions options_;
  const int max_iterations_;
  const ReducedSystem system_;
  LinearSolverStatistics* statistics_;
  const MethodCosts costs_;
  bool wants_factorization_;
  // When last asked, which takes a device a while.
  bool dense_fits_ = false;
  bool may_reconsider_ = false;
  int num_cg_steps_ = 0;
  bool has_planned_ = false;
  std::optional<SparsePlan> plan_;
  Buffer<std::uint64_t> pattern_;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_SOLVER_CHOICE_H_
