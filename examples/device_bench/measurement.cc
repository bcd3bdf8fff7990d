#include "device_bench/measurement.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <iostream>
#include <stdexcept>
#include <utility>

#include "device_bench/catalog.h"
#include "device_bench/numbers.h"
#include "device_bench/report.h"
#include "device_bench/scene_tasks.h"
#include "device_bench/tasks.h"

namespace ceres_gpu::device_bench {
namespace {

std::string Timestamp() {
  const std::time_t now = std::time(nullptr);
  std::tm utc = {};
  char text[32];
  std::strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&now, &utc));
  return text;
}

}  // namespace

Measurement::Measurement(Settings settings) : settings_(std::move(settings)) {
  snapshot_.results.timestamp = Timestamp();
  finished_ = std::async(std::launch::async, [this] { Run(); });
}

Measurement::~Measurement() {
  is_stopped_ = true;
  finished_.wait();
}

bool Measurement::WaitFor(double seconds) const {
  if (finished_.wait_for(std::chrono::duration<double>(seconds)) !=
      std::future_status::ready)
    return false;
  finished_.get();
  return true;
}

Measurement::Snapshot Measurement::TakeSnapshot() const {
  const std::lock_guard lock(mutex_);
  return snapshot_;
}

void Measurement::Run() {
  if (settings_.on_host) AddTasks(MakeHostProcessor());
  if (settings_.on_gpus) AddGpus();
  Sweep(
      tasks_,
      [this] {
        return is_stopped_ ? 0 : settings_.seconds - stopwatch_.Seconds();
      },
      [this](const Task& task, const Sample& sample) { Record(task, sample); });
}

void Measurement::AddGpus() {
  std::string why_none;
  const internal::Stopwatch driver;
  const std::vector<DeviceInfo> gpus = ListDevices(&why_none);
  const double driver_seconds = driver.Seconds();
  if (gpus.empty()) std::cerr << "No GPU is measured: " + why_none + '\n';
  for (const DeviceInfo& gpu : gpus) {
    try {
      AddTasks(MakeGpuProcessor(gpu, driver_seconds));
    } catch (const std::runtime_error& error) {
      std::cerr << gpu.name + " is not measured: " + error.what() + '\n';
    }
  }
  if (processors_.empty())
    throw std::runtime_error("there is no GPU to measure");
}

void Measurement::AddTasks(std::unique_ptr<Processor> processor) {
  for (const auto make : {GpuBenchTasks, CholeskyTasks, SceneTasks, CecTasks}) {
    for (Task& task : make(processor.get())) {
      if (std::count(settings_.tasks.begin(), settings_.tasks.end(),
                     FindTask(task.series.function).name) == 0)
        continue;
      task.device = static_cast<int>(processors_.size());
      tasks_.push_back(std::move(task));
    }
  }
  const std::lock_guard lock(mutex_);
  DeviceResults& device =
      snapshot_.results.devices.emplace_back(processor->facts().results);
  device.configuration["Version"] = "ceres_gpu " CERES_GPU_VERSION;
  processors_.push_back(std::move(processor));
}

void Measurement::Record(const Task& task, const Sample& sample) {
  const std::lock_guard lock(mutex_);
  DeviceResults& device = snapshot_.results.devices[task.device];
  const auto [entry, is_new] =
      series_of_task_.try_emplace(&task, device.series.size());
  if (is_new) device.series.push_back(task.series);
  device.series[entry->second].samples.push_back(sample);
  ++snapshot_.num_samples;
  if (!sample.failure.empty()) ++snapshot_.num_failures;
  snapshot_.latest = SeriesName(task.series) + ", " + FormatCount(sample.size) +
                     " " + FindTask(task.series.function).size_name + ", on " +
                     (device.is_host ? "the CPU" : device.name);
}

}  // namespace ceres_gpu::device_bench
