#include "minimizer/progress.h"

#include <iostream>

#include "glog/logging.h"
#include "platform/format.h"

namespace ceres_gpu::internal {

void LogIteration(const ceres::Solver::Options& options,
                  const ceres::IterationSummary& row) {
  if (options.logging_type == ceres::SILENT ||
      !(options.minimizer_progress_to_stdout || VLOG_IS_ON(1)))
    return;
  std::string text;
  if (row.iteration == 0) {
    text = Format("%4s %9s %16s %11s %8s %11s %10s %8s %10s %11s\n", "iter",
                  "cost", "cost_change", "|gradient|", "|step|", "tr_ratio",
                  "tr_radius", "ls_iter", "iter_time", "total_time");
  }
  text +=
      Format("%4d %13.6e %11.2e %11.2e %10.2e %10.2e %9.2e %8d %11.2e %11.2e",
             row.iteration, row.cost, row.cost_change, row.gradient_max_norm,
             row.step_norm, row.relative_decrease, row.trust_region_radius,
             row.linear_solver_iterations, row.iteration_time_in_seconds,
             row.cumulative_time_in_seconds);
  if (options.minimizer_progress_to_stdout) {
    std::cout << text << std::endl;
  } else {
    VLOG(1) << text;
  }
}

}  // namespace ceres_gpu::internal
