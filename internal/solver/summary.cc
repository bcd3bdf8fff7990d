#include "solver/summary.h"

#include <algorithm>
#include <string>

#include "ceres/version.h"
#include "solver/options.h"

namespace ceres_gpu::internal {
namespace {

std::vector<int> GroupSizes(const ceres::ParameterBlockOrdering* ordering) {
  std::vector<int> sizes;
  if (ordering == nullptr) return sizes;
  for (const auto& [group, blocks] : ordering->group_to_elements())
    sizes.push_back(static_cast<int>(blocks.size()));
  return sizes;
}

std::string SizeName(int size) {
  return size == 0 ? "d" : std::to_string(size);
}

void AddFallbackReason(const std::string& reason, Solver::Summary* summary) {
  if (reason.empty()) return;
  summary->fallback_reason +=
      (summary->fallback_reason.empty() ? "" : "; ") + reason;
}

void SummarizeMethod(const LinearSolverOptions& options,
                     const LinearSolverStatistics& linear,
                     Solver::Summary* summary) {
  AddFallbackReason(linear.step_down_reason, summary);
  if (linear.method == ReducedMethod::kDenseCholesky) {
    if (options.is_automatic)
      summary->linear_solver_type_used = ceres::DENSE_SCHUR;
    return;
  }
  if (options.cholesky.use_mixed_precision_solves &&
      linear.reduced_system_size > 0)
    AddFallbackReason("only the dense factorisation has mixed precision",
                      summary);
  if (linear.method == ReducedMethod::kSparseCholesky) {
    summary->linear_solver_type_used = options.eliminates()
                                           ? ceres::SPARSE_SCHUR
                                           : ceres::SPARSE_NORMAL_CHOLESKY;
  } else if (options.type != ceres::ITERATIVE_SCHUR) {
    summary->linear_solver_type_used =
        options.eliminates() ? ceres::ITERATIVE_SCHUR : ceres::CGNR;
    summary->preconditioner_type_used =
        options.eliminates() ? ceres::SCHUR_JACOBI : ceres::JACOBI;
  }
}

void SummarizeLinearSolver(const LinearSolverStatistics& linear,
                           Solver::Summary* summary) {
  summary->num_linear_solves = linear.eliminate.calls;
  summary->linear_solver_time_in_seconds = linear.eliminate.seconds +
                                           linear.reduced_solve.seconds +
                                           linear.backsubstitute.seconds;
  summary->schur_eliminate_time_in_seconds = linear.eliminate.seconds;
  summary->num_schur_eliminations = linear.eliminate.calls;
  summary->reduced_solve_time_in_seconds = linear.reduced_solve.seconds;
  summary->num_reduced_solves = linear.reduced_solve.calls;
  summary->backsubstitute_time_in_seconds = linear.backsubstitute.seconds;
  summary->num_backsubstitutions = linear.backsubstitute.calls;

  summary->reduced_solver = linear.reduced_solver;
  summary->reduced_system_size = linear.reduced_system_size;
  for (const std::string& precision : linear.precisions)
    summary->precision +=
        (summary->precision.empty() ? "" : " and ") + precision;
  summary->num_low_precision_factorizations =
      linear.num_low_precision_factorizations;
#if CERES_VERSION_MAJOR > 2 || CERES_VERSION_MINOR > 1
  summary->mixed_precision_solves_used =
      linear.num_low_precision_factorizations > 0;
#endif
  summary->num_refinement_iterations = linear.num_refinement_iterations;
  summary->num_fp64_refactorizations = linear.num_fp64_refactorizations;
}

}  // namespace

void SummarizeOptions(const Solver::Options& options,
                      Solver::Summary* summary) {
  summary->minimizer_type = options.minimizer_type;
  summary->trust_region_strategy_type = options.trust_region_strategy_type;
  summary->dogleg_type = options.dogleg_type;
  summary->line_search_direction_type = options.line_search_direction_type;
  summary->line_search_type = options.line_search_type;
  summary->line_search_interpolation_type =
      options.line_search_interpolation_type;
  summary->nonlinear_conjugate_gradient_type =
      options.nonlinear_conjugate_gradient_type;
  summary->max_lbfgs_rank = options.max_lbfgs_rank;

  summary->linear_solver_type_given = summary->linear_solver_type_used =
      options.linear_solver_type;
  summary->preconditioner_type_given = summary->preconditioner_type_used =
      options.preconditioner_type;
  summary->visibility_clustering_type = options.visibility_clustering_type;
  summary->dense_linear_algebra_library_type =
      options.dense_linear_algebra_library_type;
  summary->sparse_linear_algebra_library_type =
      options.sparse_linear_algebra_library_type;
  summary->linear_solver_ordering_given =
      GroupSizes(options.linear_solver_ordering.get());
  summary->inner_iteration_ordering_given =
      summary->inner_iteration_ordering_used =
          GroupSizes(options.inner_iteration_ordering.get());
#if CERES_VERSION_MAJOR > 2 || CERES_VERSION_MINOR > 1
  summary->linear_solver_ordering_type = options.linear_solver_ordering_type;
#endif

  summary->num_threads_given = options.num_threads;
  summary->num_threads_used = UsableThreads(options);
  summary->num_line_search_steps = 0;
  summary->inner_iteration_time_in_seconds = 0;
  summary->line_search_cost_evaluation_time_in_seconds = 0;
  summary->line_search_gradient_evaluation_time_in_seconds = 0;
  summary->line_search_polynomial_minimization_time_in_seconds = 0;
  summary->line_search_total_time_in_seconds = 0;
}

void SummarizeGivenSize(const ProblemSize& size, Solver::Summary* summary) {
  summary->num_parameter_blocks = static_cast<int>(size.parameter_blocks);
  summary->num_parameters = static_cast<int>(size.parameters);
  summary->num_effective_parameters =
      static_cast<int>(size.effective_parameters);
  summary->num_residual_blocks = static_cast<int>(size.residual_blocks);
  summary->num_residuals = static_cast<int>(size.residuals);
}

void SummarizeModel(const Program& program, const ModelOptions& options,
                    const ModelStatistics& statistics,
                    Solver::Summary* summary) {
  const ProblemSize& reduced = statistics.reduced_size;
  summary->num_parameter_blocks_reduced =
      static_cast<int>(reduced.parameter_blocks);
  summary->num_parameters_reduced = static_cast<int>(reduced.parameters);
  summary->num_effective_parameters_reduced =
      static_cast<int>(reduced.effective_parameters);
  summary->num_residual_blocks_reduced =
      static_cast<int>(reduced.residual_blocks);
  summary->num_residuals_reduced = static_cast<int>(reduced.residuals);
  summary->num_residual_blocks_on_device =
      statistics.num_residual_blocks_on_device;
  summary->num_residual_blocks_on_host =
      program.num_residual_blocks - statistics.num_residual_blocks_on_device;
  summary->host_evaluation_reasons = statistics.host_evaluation_reasons;
  if (reduced.parameter_blocks == 0) return;

  summary->dense_linear_algebra_library_type =
      options.linear_solver.cholesky.dense_linear_algebra_library_type;
  summary->residual_evaluation_time_in_seconds =
      statistics.cost_evaluations.seconds;
  summary->num_residual_evaluations = statistics.cost_evaluations.calls;
  summary->jacobian_evaluation_time_in_seconds =
      statistics.jacobian_evaluations.seconds;
  summary->num_jacobian_evaluations = statistics.jacobian_evaluations.calls;
  SummarizeLinearSolver(statistics.linear_solver, summary);
  SummarizeMethod(options.linear_solver, statistics.linear_solver, summary);

  std::vector<int>& groups = summary->linear_solver_ordering_used;
  groups = program.ordering_group_sizes;
  if (groups.empty()) {
    groups = {statistics.num_eliminated_blocks,
              summary->num_parameter_blocks_reduced -
                  statistics.num_eliminated_blocks};
    groups.erase(std::remove(groups.begin(), groups.end(), 0), groups.end());
  }
  if (!options.linear_solver.eliminates()) return;
  summary->schur_structure_given = summary->schur_structure_used =
      SizeName(statistics.residual_size) + "," +
      SizeName(statistics.eliminated_size) + "," +
      SizeName(statistics.reduced_block_size);
}

}  // namespace ceres_gpu::internal
