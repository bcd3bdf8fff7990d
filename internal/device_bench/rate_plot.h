// Rate against size for one column of the summary, as SVG with logarithmic
// axes.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_RATE_PLOT_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_RATE_PLOT_H_

#include <string>

#include "device_bench/html.h"
#include "device_bench/log_plot.h"
#include "device_bench/report.h"

namespace ceres_gpu::device_bench {

class RatePlot {
 public:
  RatePlot(const Report& report, int column);

  // The axes and every device's curves, in grey. A page holds this once, inside
  // <defs>, so that its size is not quadratic in the number of devices.
  const Html& backdrop() const { return backdrop_; }

  // The backdrop, with this series drawn over it and its peak circled.
  Html Draw(const Series& series) const;

 private:
  std::pair<int, int> ToPixels(const Sample& sample) const;
  Html Axes() const;
  Html Curve(const Series& series, const char* style) const;

  SummaryData::Column column_;
  std::string id_;
  LogAxis size_;
  LogAxis rate_;
  Html backdrop_;
};

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_RATE_PLOT_H_
