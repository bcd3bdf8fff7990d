#include "device_bench/tasks.h"

#include <utility>

#include "device_bench/catalog.h"

namespace ceres_gpu::device_bench {

Task MakeTask(Processor* processor, Series series, std::vector<Step> steps,
              std::function<std::unique_ptr<Trial>(std::int64_t)> prepare) {
  // As in gpuBench. The next size takes eight times as long, and drivers allow
  // a kernel about two seconds.
  constexpr double kWatchdogSeconds = 0.1;
  Task task;
  task.series = std::move(series);
  task.steps = std::move(steps);
  task.prepare = [processor, prepare = std::move(prepare)](std::int64_t size) {
    processor->Activate();
    return prepare(size);
  };
  // Advice rests on these, and gains most from their larger sizes.
  if (task.series.function == kCholesky || task.series.function == kSolve)
    task.share = 2;
  task.max_bytes = processor->facts().memory_bytes;
  if (processor->facts().has_watchdog) task.max_run_seconds = kWatchdogSeconds;
  return task;
}

std::vector<Library> LibrariesOf(const Processor& processor) {
  if (!processor.is_host()) return {{kCuda, ceres::CUDA}};
  return {{kLapack, ceres::LAPACK}, {kEigen, ceres::EIGEN}};
}

}  // namespace ceres_gpu::device_bench
