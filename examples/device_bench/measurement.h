// A run of the benchmark, on a thread of its own.
//
// A library call cannot be cancelled, and its length can only be guessed. So
// the thread that keeps the time limit and answers Ctrl-C must be another.

#ifndef CERES_GPU_EXAMPLES_DEVICE_BENCH_MEASUREMENT_H_
#define CERES_GPU_EXAMPLES_DEVICE_BENCH_MEASUREMENT_H_

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "ceres_gpu/device_bench_results.h"
#include "device_bench/processor.h"
#include "device_bench/sweep.h"
#include "platform/stopwatch.h"

namespace ceres_gpu::device_bench {

class Measurement {
 public:
  struct Settings {
    bool on_host = true;
    bool on_gpus = true;
    // Names from kTasks.
    std::vector<std::string> tasks;
    // What it plans to use.
    double seconds = 0;
  };

  struct Snapshot {
    MachineResults results;
    int num_samples = 0;
    int num_failures = 0;
    // The device, task and size of the last sample.
    std::string latest;
  };

  explicit Measurement(Settings settings);
  // Stops it, and waits for the call that is under way.
  ~Measurement();

  // Whether it ends within this time. Throws what kept it from measuring.
  bool WaitFor(double seconds) const;

  // All that has been measured and checked so far.
  Snapshot TakeSnapshot() const;

 private:
  void Run();
  void AddGpus();
  void AddTasks(std::unique_ptr<Processor> processor);
  void Record(const Task& task, const Sample& sample);

  const Settings settings_;
  const internal::Stopwatch stopwatch_;
  std::atomic<bool> is_stopped_ = false;

  // These three are the measuring thread's alone.
  std::vector<std::unique_ptr<Processor>> processors_;
  std::vector<Task> tasks_;
  std::map<const Task*, std::size_t> series_of_task_;

  mutable std::mutex mutex_;
  Snapshot snapshot_;

  std::shared_future<void> finished_;
};

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_EXAMPLES_DEVICE_BENCH_MEASUREMENT_H_
