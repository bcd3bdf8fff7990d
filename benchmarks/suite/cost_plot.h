// Cost against time, as SVG with logarithmic axes.

#ifndef CERES_GPU_BENCHMARKS_SUITE_COST_PLOT_H_
#define CERES_GPU_BENCHMARKS_SUITE_COST_PLOT_H_

#include <map>
#include <string>
#include <vector>

#include "ceres/iteration_callback.h"

namespace ceres_gpu::examples {

// Solves' iterations, by the name for the legend.
using CostCurves = std::map<std::string, std::vector<ceres::IterationSummary>>;

std::string CostPlot(const std::string& title, const CostCurves& curves);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_BENCHMARKS_SUITE_COST_PLOT_H_
