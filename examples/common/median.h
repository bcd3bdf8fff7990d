// Repeats a timing.

#ifndef CERES_GPU_EXAMPLES_COMMON_MEDIAN_H_
#define CERES_GPU_EXAMPLES_COMMON_MEDIAN_H_

#include <algorithm>
#include <climits>
#include <vector>

#include "platform/stopwatch.h"

namespace ceres_gpu::examples {

// Runs go on for `seconds`, within these bounds on their number.
struct Repeats {
  double seconds = 0;
  int min_runs = 1;
  int max_runs = INT_MAX;
};

// Of the results of run(), the one whose member `seconds` is the median. Of two
// it is the faster, as the first may have loaded kernels.
template <class Run>
auto MedianRun(const Repeats& repeats, const Run& run) {
  std::vector<decltype(run())> results;
  const internal::Stopwatch total;
  for (int count = 0;
       count < repeats.min_runs ||
       (count < repeats.max_runs && total.Seconds() < repeats.seconds);
       ++count)
    results.push_back(run());
  std::sort(results.begin(), results.end(),
            [](const auto& a, const auto& b) { return a.seconds < b.seconds; });
  return results[(results.size() - 1) / 2];
}

// The median time of a call.
template <class Call>
double MedianSeconds(const Repeats& repeats, const Call& call) {
  struct Timed {
    double seconds;
  };
  const auto timed = [&] {
    const internal::Stopwatch stopwatch;
    call();
    return Timed{stopwatch.Seconds()};
  };
  return MedianRun(repeats, timed).seconds;
}

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_COMMON_MEDIAN_H_
