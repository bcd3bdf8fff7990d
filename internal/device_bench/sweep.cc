#include "device_bench/sweep.h"

#include <algorithm>
#include <new>
#include <optional>
#include <stdexcept>

#include "platform/device_error.h"

namespace ceres_gpu::device_bench {
namespace {

using Clock = std::function<double()>;

constexpr int kMinRuns = 3;
// Short runs are noisy, so they are repeated for this long.
constexpr double kMinTimedSeconds = 0.005;
constexpr int kMaxRuns = 1000;

struct Timing {
  double best = std::numeric_limits<double>::infinity();
  // By the clock, which also sees what a trial does not count.
  double one_run = std::numeric_limits<double>::infinity();
  double outside_runs = 0;
};

// None if the time ran out first.
std::optional<Timing> Time(const Task& task, std::int64_t size,
                           const Clock& seconds_left) {
  const double start = seconds_left();
  const std::unique_ptr<Trial> trial = task.prepare(size);
  const double prepared = seconds_left();
  trial->Run();
  trial->Check();

  Timing timing;
  const double warm = seconds_left();
  double left = warm;
  for (int run = 0;
       run < kMinRuns || (warm - left < kMinTimedSeconds && run < kMaxRuns);
       ++run) {
    if (left <= 0) return std::nullopt;
    timing.best = std::min(timing.best, trial->Run());
    const double after = seconds_left();
    timing.one_run = std::min(timing.one_run, left - after);
    left = after;
  }
  trial->Check();
  timing.outside_runs = (start - prepared) + 2 * (left - seconds_left());
  return timing;
}

bool IsOutOfMemory(const std::exception& error) {
  const auto* on_device = dynamic_cast<const internal::DeviceError*>(&error);
  return on_device != nullptr
             ? on_device->kind() == internal::DeviceError::Kind::kOutOfMemory
             : dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
}

// How far one task has come.
class Progress {
 public:
  explicit Progress(const Task& task) : task_(&task) {}

  const Task& task() const { return *task_; }
  bool CanAdvanceIn(double seconds) const {
    return next_ < task_->steps.size() && predicted_ < seconds;
  }
  double Priority() const { return (spent_ + predicted_) / task_->share; }

  // Measures the next size.
  std::optional<Sample> Advance(const Clock& seconds_left) {
    const std::size_t index = next_;
    const Step& step = task_->steps[index];
    next_ = task_->steps.size();  // Unless all goes well.
    try {
      if (step.bytes > task_->max_bytes) throw std::bad_alloc();
      // A first call loads libraries, which says nothing about later ones.
      if (index == 0) task_->prepare(step.size)->Run();
      const std::optional<Timing> timing =
          Time(*task_, step.size, seconds_left);
      if (!timing) return std::nullopt;
      if (index + 1 < task_->steps.size() &&
          timing->best <= task_->max_run_seconds) {
        next_ = index + 1;
        Predict(step, *timing);
      }
      return Sample{step.size, step.work, timing->best};
    } catch (const std::exception& error) {
      if (!IsOutOfMemory(error)) return Sample{step.size, 0, 0, error.what()};
      if (index == 0) return Sample{step.size, 0, 0, "out of memory"};
      return std::nullopt;
    }
  }

 private:
  void Predict(const Step& last, const Timing& timing) {
    // Preparing can stall on what another task left behind, such as memory to
    // unmap. Taken at face value, one stall would starve this task for good.
    constexpr double kMaxSurprise = 2;
    const double outside_runs =
        std::min(timing.outside_runs, kMaxSurprise * predicted_outside_runs_);
    const double runs = (1 + kMinRuns) * timing.one_run;
    spent_ += outside_runs + runs;

    const Step& next = task_->steps[next_];
    const double memory_growth = next.bytes / last.bytes;
    predicted_outside_runs_ = memory_growth * outside_runs;
    predicted_ = predicted_outside_runs_ +
                 std::max(next.work / last.work, memory_growth) * runs;
  }

  const Task* task_;
  std::size_t next_ = 0;
  double spent_ = 0;
  double predicted_ = 0;
  double predicted_outside_runs_ = std::numeric_limits<double>::infinity();
};

}  // namespace

void Sweep(const std::vector<Task>& tasks, const Clock& seconds_left,
           const std::function<void(const Task&, const Sample&)>& record) {
  std::vector<Progress> all(tasks.begin(), tasks.end());
  while (true) {
    const double left = seconds_left();
    Progress* next = nullptr;
    for (Progress& progress : all) {
      if (progress.CanAdvanceIn(left) &&
          (next == nullptr || progress.Priority() < next->Priority()))
        next = &progress;
    }
    if (next == nullptr) return;
    if (const std::optional<Sample> sample = next->Advance(seconds_left))
      record(next->task(), *sample);
  }
}

}  // namespace ceres_gpu::device_bench
