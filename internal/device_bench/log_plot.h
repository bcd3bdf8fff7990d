// The parts of an SVG plot with logarithmic axes.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_LOG_PLOT_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_LOG_PLOT_H_

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "device_bench/html.h"

namespace ceres_gpu::device_bench {

// Maps the whole decades that hold some values to pixels.
struct LogAxis {
  void Include(double value) {
    const int decade = static_cast<int>(std::floor(std::log10(value)));
    low = is_empty ? decade : std::min(low, decade);
    high = is_empty ? decade + 1 : std::max(high, decade + 1);
    is_empty = false;
  }

  int ToPixel(double decade) const {
    return static_cast<int>(
        std::lround(first_pixel + (last_pixel - first_pixel) * (decade - low) /
                                      (high - low)));
  }

  // The decades that get a label.
  std::vector<int> Ticks() const {
    constexpr int kMaxTicks = 8;
    std::vector<int> ticks;
    for (int tick = low; tick <= high; tick += 1 + (high - low) / kMaxTicks)
      ticks.push_back(tick);
    return ticks;
  }

  int first_pixel;
  int last_pixel;
  bool is_empty = true;
  int low = 0;
  int high = 1;
};

inline Html Label(int x, int y, const char* anchor, const std::string& text) {
  return {"text",
          {{"x", std::to_string(x)},
           {"y", std::to_string(y)},
           {"text-anchor", anchor}},
          text};
}

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_LOG_PLOT_H_
