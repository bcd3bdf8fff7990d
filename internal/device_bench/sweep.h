// Times tasks over growing sizes, within a time limit.
//
// Every task first gets its smallest size. After that, the next size always
// goes to the task that will then have had the least time for its share, and a
// size that is predicted to pass the limit is not begun. So a short or
// interrupted run has something of everything, and a long one reaches further.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_SWEEP_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_SWEEP_H_

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "ceres_gpu/device_bench_results.h"

namespace ceres_gpu::device_bench {

// One task at one size, with its inputs in place. Errors are exceptions.
class Trial {
 public:
  virtual ~Trial() = default;
  // Does the work to its end, and returns the seconds that count.
  virtual double Run() = 0;
  // Throws if the result of the last Run is wrong.
  virtual void Check() = 0;
};

struct Step {
  std::int64_t size;
  double work;
  double bytes;
};

struct Task {
  // The position of its device in MachineResults::devices.
  int device = 0;
  // Without samples.
  Series series;
  // In ascending order, and not empty.
  std::vector<Step> steps;
  std::function<std::unique_ptr<Trial>(std::int64_t size)> prepare;
  // Its claim on the time, relative to other tasks.
  double share = 1;
  // No size is tried that needs more memory, or follows a longer run.
  double max_bytes = std::numeric_limits<double>::infinity();
  double max_run_seconds = std::numeric_limits<double>::infinity();
};

// `seconds_left` is the clock. Each sample, the best of three or more runs
// after a warm-up, goes to `record` as soon as it has been checked. A task ends
// at its first failure. Running out of memory is one only at the first size.
void Sweep(const std::vector<Task>& tasks,
           const std::function<double()>& seconds_left,
           const std::function<void(const Task&, const Sample&)>& record);

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_SWEEP_H_
