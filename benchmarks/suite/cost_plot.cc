#include "suite/cost_plot.h"

#include <cmath>

#include "device_bench/log_plot.h"
#include "platform/format.h"
#include "suite/results.h"

namespace ceres_gpu::examples {
namespace {

using device_bench::Html;
using device_bench::Label;
using internal::Format;
using std::to_string;

constexpr int kWidth = 720;
constexpr int kHeight = 380;
// The margins hold the title, the labels and the legend.
constexpr int kLeft = 56;
constexpr int kRight = kWidth - 160;
constexpr int kTop = 40;
constexpr int kBottom = kHeight - 48;
constexpr const char* kColors[] = {"#555555", "#0072b2", "#009e73", "#d55e00"};

}  // namespace

std::string CostPlot(const std::string& title, const CostCurves& curves) {
  device_bench::LogAxis times{kLeft, kRight}, costs{kBottom, kTop};
  for (const auto& [name, iterations] : curves) {
    for (const ceres::IterationSummary& iteration : iterations) {
      if (!iteration.step_is_successful) continue;
      times.Include(iteration.cumulative_time_in_seconds);
      costs.Include(iteration.cost);
    }
  }
  Html content("rect",
               {{"width", "100%"}, {"height", "100%"}, {"fill", "white"}});
  content += Label(kLeft, kTop - 18, "start", title) +
             Label((kLeft + kRight) / 2, kHeight - 10, "middle",
                   "Time since Solve was called");
  std::string grid;
  for (const int decade : times.Ticks()) {
    const double seconds = std::pow(10, decade);
    const int x = times.ToPixel(decade);
    grid += Format("M%d %dV%d", x, kTop, kBottom);
    content += Label(x, kBottom + 18, "middle", FormatSeconds(seconds));
  }
  for (const int decade : costs.Ticks()) {
    const int y = costs.ToPixel(decade);
    grid += Format("M%d %dH%d", kLeft, y, kRight);
    content += Label(kLeft - 8, y + 4, "end", Format("1e%d", decade));
  }
  content += Html("path", {{"d", grid}, {"stroke", "#dddddd"}});

  int i = 0;
  for (const auto& [name, iterations] : curves) {
    const char* color = kColors[i % std::size(kColors)];
    std::string points;
    for (const ceres::IterationSummary& iteration : iterations) {
      if (!iteration.step_is_successful) continue;
      const int x =
          times.ToPixel(std::log10(iteration.cumulative_time_in_seconds));
      const int y = costs.ToPixel(std::log10(iteration.cost));
      points += Format("%d,%d ", x, y);
      content += Html("circle", {{"cx", to_string(x)},
                                 {"cy", to_string(y)},
                                 {"r", "3"},
                                 {"fill", color}});
    }
    content += Html("polyline", {{"points", points},
                                 {"fill", "none"},
                                 {"stroke", color},
                                 {"stroke-width", "2"}});
    content += Html("g", {{"fill", color}},
                    Label(kRight + 16, kTop + 12 + 20 * i++, "start", name));
  }
  return Html("svg",
              {{"xmlns", "http://www.w3.org/2000/svg"},
               {"viewBox", Format("0 0 %d %d", kWidth, kHeight)},
               {"font-family", "sans-serif"},
               {"font-size", "13"}},
              content)
             .markup() +
         "\n";
}

}  // namespace ceres_gpu::examples
