#include "minimizer/line_search.h"

#include <algorithm>

#include "minimizer/polynomial.h"
#include "platform/stopwatch.h"

namespace ceres_gpu::internal {

double SearchAlongStep(const ceres::Solver::Options& options, Model& model,
                       double cost, double slope,
                       ceres::Solver::Summary* summary) {
  const Stopwatch stopwatch;
  const bool with_slope =
      options.line_search_interpolation_type == ceres::CUBIC;
  double& evaluation_seconds =
      with_slope ? summary->line_search_gradient_evaluation_time_in_seconds
                 : summary->line_search_cost_evaluation_time_in_seconds;
  std::optional<CurvePoint> previous;
  std::optional<double> step_max_norm;
  double result = 1;

  double t = 1;
  for (int trial = 1;; ++trial) {
    const Stopwatch evaluation;
    const std::optional<Model::LineSample> sample =
        model.SampleLine(t, with_slope);
    evaluation_seconds += evaluation.Seconds();
    if (sample && sample->cost <=
                      cost + options.line_search_sufficient_function_decrease *
                                 slope * t) {
      result = t;
      break;
    }
    ++summary->num_line_search_steps;
    if (trial >= options.max_num_line_search_step_size_iterations) break;

    const Stopwatch interpolation;
    const double low = options.max_line_search_step_contraction * t;
    const double high = options.min_line_search_step_contraction * t;
    const std::optional<CurvePoint> current =
        sample ? std::optional(CurvePoint{t, sample->cost, sample->slope})
               : std::nullopt;
    if (current && options.line_search_interpolation_type != ceres::BISECTION) {
      std::vector<CurvePoint> points{{0, cost, slope}, *current};
      if (previous) points.push_back(*previous);
      t = MinimizeInterpolant(points, low, high);
    } else {
      t = std::clamp(t / 2, low, high);
    }
    previous = current;
    summary->line_search_polynomial_minimization_time_in_seconds +=
        interpolation.Seconds();

    if (!step_max_norm) step_max_norm = model.StepMaxNorm();
    if (t * *step_max_norm < options.min_line_search_step_size) break;
  }
  summary->line_search_total_time_in_seconds += stopwatch.Seconds();
  return result;
}

}  // namespace ceres_gpu::internal
