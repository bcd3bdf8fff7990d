#include "minimizer/trust_region_minimizer.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "ceres/version.h"
#include "minimizer/line_search.h"
#include "minimizer/progress.h"
#include "minimizer/trust_region.h"
#include "platform/format.h"

namespace ceres_gpu::internal {
namespace {

// Until a step has succeeded, later versions skip the parameter tolerance and
// leave step_norm at 0. Ceres 2.1 tests it, but against a norm of -1 unless
// there are bounds.
constexpr bool kMeasuresFirstStep =
    CERES_VERSION_MAJOR == 2 && CERES_VERSION_MINOR == 1;

// Each step of the loop returns whether the solve goes on.
class Minimizer {
 public:
  Minimizer(const ceres::Solver::Options& options, Model& model,
            const Stopwatch& solve_time, ceres::Solver::Summary& summary)
      : options_(options),
        model_(model),
        solve_time_(solve_time),
        summary_(summary),
        radius_(options.initial_trust_region_radius,
                options.max_trust_region_radius) {}

  void Run() {
    summary_.num_successful_steps = summary_.num_unsuccessful_steps = 0;
    summary_.is_constrained = model_.has_bounds();
    if (!Start()) return;
    StepJudge judge(cost_, options_.use_nonmonotonic_steps
                               ? options_.max_consecutive_nonmonotonic_steps
                               : 0);
    while (Record() && RunCallbacks() && IsWithinLimits() && Iterate(judge)) {
    }
  }

 private:
  bool Stop(ceres::TerminationType type, std::string message) {
    summary_.termination_type = type;
    summary_.message = std::move(message);
    return false;
  }

  bool Start() {
    row_.eta = options_.eta;
    if (model_.has_bounds()) {
      const std::optional<double> norm = model_.ProjectOntoBounds();
      if (!norm)
        return Stop(ceres::FAILURE,
                    "Unable to project initial point onto the feasible set.");
      first_norm_ = *norm;
    }
    if (!Linearize(true)) return false;
    summary_.initial_cost = summary_.final_cost = row_.cost;
    row_.step_is_valid = row_.step_is_successful = true;
    return true;
  }

  bool Linearize(bool is_new_point) {
    const std::optional<Model::Slope> slope = model_.Linearize(is_new_point);
    if (!slope)
      return Stop(ceres::FAILURE, "Residual and Jacobian evaluation failed.");
    cost_ = slope->cost;
    row_.cost = cost_ + summary_.fixed_cost;
    row_.gradient_norm = slope->gradient_norm;
    row_.gradient_max_norm = slope->gradient_max_norm;
    return true;
  }

  bool Iterate(StepJudge& judge) {
    iteration_time_ = {};
    const ceres::IterationSummary last = std::exchange(row_, {});
    row_.iteration = last.iteration + 1;
    row_.gradient_norm = last.gradient_norm;
    row_.gradient_max_norm = last.gradient_max_norm;

    const Model::Step step = model_.ComputeStep(radius_.value());
    row_.step_solver_time_in_seconds = iteration_time_.Seconds();
    row_.linear_solver_iterations = step.linear_solver_iterations;
    row_.step_is_valid = step.is_valid;
    if (!step.is_valid) return RejectInvalidStep();
    num_invalid_steps_in_a_row_ = 0;

    const bool searches = model_.has_bounds() &&
                          options_.max_num_line_search_step_size_iterations > 0;
    const Model::Candidate candidate = model_.EvaluateCandidate(
        searches
            ? SearchAlongStep(options_, model_, cost_, step.slope, &summary_)
            : 1);
    const double candidate_cost = candidate.cost.value_or(DBL_MAX);
    if (!IsStepLargeEnough(candidate) || !IsChangeLargeEnough(candidate_cost))
      return false;

    row_.relative_decrease =
        judge.Quality(candidate_cost, step.model_cost_change);
    if (!(row_.relative_decrease > options_.min_relative_decrease)) {
      row_.cost = candidate_cost + summary_.fixed_cost;
      radius_.Reject();
      return true;
    }
    model_.AcceptCandidate();
    if (!Linearize(false)) return false;
    row_.step_is_successful = has_moved_ = true;
    radius_.Accept(row_.relative_decrease);
    judge.Accept(candidate_cost, step.model_cost_change);
    return true;
  }

  bool RejectInvalidStep() {
    if (++num_invalid_steps_in_a_row_ >=
        options_.max_num_consecutive_invalid_steps) {
      return Stop(
          ceres::FAILURE,
          Format("Number of consecutive invalid steps more than "
                 "Solver::Options::max_num_consecutive_invalid_steps: %d",
                 options_.max_num_consecutive_invalid_steps));
    }
    radius_.Reject();
    row_.cost = cost_ + summary_.fixed_cost;
    row_.eta = options_.eta;
    return true;
  }

  bool IsStepLargeEnough(const Model::Candidate& candidate) {
    // A manifold that failed made no step to measure.
    if (std::isinf(candidate.step_norm) || !(has_moved_ || kMeasuresFirstStep))
      return true;
    row_.step_norm = candidate.step_norm;
    const double tolerance = options_.parameter_tolerance;
    const double scale =
        (has_moved_ ? candidate.current_norm : first_norm_) + tolerance;
    if (!(row_.step_norm <= tolerance * scale)) return true;
    return Stop(
        ceres::CONVERGENCE,
        Format("Parameter tolerance reached. Relative step_norm: %e <= %e.",
               row_.step_norm / scale, tolerance));
  }

  bool IsChangeLargeEnough(double candidate_cost) {
    row_.cost_change = cost_ - candidate_cost;
    if (std::fabs(row_.cost_change) > options_.function_tolerance * cost_)
      return true;
    return Stop(
        ceres::CONVERGENCE,
        Format("Function tolerance reached. |cost_change|/cost: %e <= %e",
               std::fabs(row_.cost_change) / cost_,
               options_.function_tolerance));
  }

  bool Record() {
    ++(row_.step_is_successful ? summary_.num_successful_steps
                               : summary_.num_unsuccessful_steps);
    const bool is_best = row_.step_is_successful && cost_ < best_cost_;
    row_.step_is_nonmonotonic = row_.step_is_successful && !is_best;
    if (is_best) {
      best_cost_ = cost_;
      model_.KeepCurrentAsBest();
    }
    row_.trust_region_radius = radius_.value();
    row_.iteration_time_in_seconds = iteration_time_.Seconds();
    row_.cumulative_time_in_seconds = solve_time_.Seconds();
    summary_.iterations.push_back(row_);
    summary_.final_cost = std::min(summary_.final_cost, row_.cost);
    return true;
  }

  bool RunCallbacks() {
    if (options_.update_state_every_iteration) model_.StoreBest();
    LogIteration(options_, row_);
    for (ceres::IterationCallback* callback : options_.callbacks) {
      const ceres::CallbackReturnType answer = (*callback)(row_);
      if (answer == ceres::SOLVER_ABORT)
        return Stop(ceres::USER_FAILURE,
                    "User callback returned SOLVER_ABORT.");
      if (answer != ceres::SOLVER_CONTINUE)
        return Stop(ceres::USER_SUCCESS,
                    "User callback returned SOLVER_TERMINATE_SUCCESSFULLY.");
    }
    if (!options_.callbacks.empty()) model_.ReloadConstants();
    return true;
  }

  bool IsWithinLimits() {
    if (const double seconds = solve_time_.Seconds();
        seconds >= options_.max_solver_time_in_seconds) {
      return Stop(
          ceres::NO_CONVERGENCE,
          Format("Maximum solver time reached. Total solver time: %e >= %e.",
                 seconds, options_.max_solver_time_in_seconds));
    }
    if (row_.iteration >= options_.max_num_iterations) {
      return Stop(
          ceres::NO_CONVERGENCE,
          Format(
              "Maximum number of iterations reached. Number of iterations: %d.",
              row_.iteration));
    }
    if (row_.step_is_successful &&
        row_.gradient_max_norm <= options_.gradient_tolerance) {
      return Stop(
          ceres::CONVERGENCE,
          Format("Gradient tolerance reached. Gradient max norm: %e <= %e",
                 row_.gradient_max_norm, options_.gradient_tolerance));
    }
    if (row_.trust_region_radius <= options_.min_trust_region_radius) {
      return Stop(
          ceres::CONVERGENCE,
          Format("Minimum trust region radius reached. Trust region radius: %e "
                 "<= %e",
                 row_.trust_region_radius, options_.min_trust_region_radius));
    }
    return true;
  }

  const ceres::Solver::Options& options_;
  Model& model_;
  const Stopwatch& solve_time_;
  ceres::Solver::Summary& summary_;

  TrustRegionRadius radius_;
  ceres::IterationSummary row_;
  Stopwatch iteration_time_;
  double cost_ = DBL_MAX;
  double best_cost_ = DBL_MAX;
  double first_norm_ = -1;
  bool has_moved_ = false;
  int num_invalid_steps_in_a_row_ = 0;
};

}  // namespace

void Minimize(const ceres::Solver::Options& options, Model& model,
              const Stopwatch& solve_time, ceres::Solver::Summary* summary) {
  Minimizer(options, model, solve_time, *summary).Run();
}

}  // namespace ceres_gpu::internal
