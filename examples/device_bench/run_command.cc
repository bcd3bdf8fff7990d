#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <stdexcept>
#include <tuple>

#include "common/interrupt.h"
#include "common/output_files.h"
#include "device_bench/catalog.h"
#include "device_bench/commands.h"
#include "device_bench/measurement.h"
#include "gflags/gflags.h"

DEFINE_string(output, "", "The JSON file for the results. Required.");
DEFINE_double(max_seconds, 40,
              "The time limit. More time reaches larger sizes.");
DEFINE_string(devices, "all",
              "all, cpu or gpu. CUDA_VISIBLE_DEVICES chooses among GPUs.");
DEFINE_string(tasks, "MTimes,Backslash,FFT,Cholesky,Schur,Solve,CEC",
              "The tasks to time, separated by commas.");

namespace ceres_gpu::device_bench {
namespace {

using examples::InterruptGuard;

// Aiming a little short of the limit means that little is cut off by it.
constexpr double kPlannedShare = 0.95;
// How soon Ctrl-C is answered, and how often progress is shown and saved.
constexpr double kPollSeconds = 0.1;
constexpr double kProgressSeconds = 2;

Measurement::Settings SettingsFromFlags() {
  if (FLAGS_output.empty())
    throw std::invalid_argument("'run' needs --output FILE.json");
  if (!(FLAGS_max_seconds > 0) || std::isinf(FLAGS_max_seconds))
    throw std::invalid_argument("--max_seconds must be a positive number");
  Measurement::Settings settings;
  settings.seconds = kPlannedShare * FLAGS_max_seconds;
  std::tie(settings.on_host, settings.on_gpus) =
      examples::ParseChoice<std::pair<bool, bool>>("devices", FLAGS_devices,
                                                   {{"all", {true, true}},
                                                    {"cpu", {true, false}},
                                                    {"gpu", {false, true}}});
  std::vector<const char*> names;
  for (const TaskInfo& task : kTasks) names.push_back(task.name);
  for (const std::string& name : examples::Split(FLAGS_tasks, ','))
    settings.tasks.push_back(names[examples::FindChoice("tasks", name, names)]);
  if (settings.tasks.empty())
    throw std::invalid_argument("--tasks names no task");
  return settings;
}

// Waits for the end, the time limit or a signal, and tells whether it was the
// end. Meanwhile it saves the results so far, in case the process is killed.
bool Supervise(const Measurement& measurement) {
  const internal::Stopwatch stopwatch;
  std::error_code ignored;
  const bool can_rewrite = !std::filesystem::is_other(FLAGS_output, ignored);
  double shown_at = 0;
  while (!measurement.WaitFor(
      std::min(kPollSeconds, FLAGS_max_seconds - stopwatch.Seconds()))) {
    const double now = stopwatch.Seconds();
    if (InterruptGuard::Interrupted() || now >= FLAGS_max_seconds) return false;
    if (now - shown_at < kProgressSeconds) continue;
    shown_at = now;
    Measurement::Snapshot snapshot = measurement.TakeSnapshot();
    if (snapshot.num_samples == 0) continue;
    std::fprintf(stderr, "%3.0f of %g s, %3d results: %s\n", now,
                 FLAGS_max_seconds, snapshot.num_samples,
                 snapshot.latest.c_str());
    snapshot.results.interrupted = true;
    if (can_rewrite)
      examples::WriteFileAtomically(FLAGS_output, ToJson(snapshot.results));
  }
  return true;
}

// Saves and reports the results. Returns why the run failed; empty if it did
// not.
std::string Conclude(Measurement::Snapshot snapshot) {
  if (snapshot.num_samples == 0)
    return "nothing was measured in the time allowed, so nothing was written";
  snapshot.results.interrupted = InterruptGuard::Interrupted();
  examples::WriteFileAtomically(FLAGS_output, ToJson(snapshot.results));
  std::cerr << "Wrote " << snapshot.num_samples << " results to "
            << FLAGS_output << "\n\n";
  if (!snapshot.results.interrupted)
    std::cout << ToText(MakeReport({{FLAGS_output, snapshot.results}}));
  if (snapshot.num_failures == 0) return "";
  return std::to_string(snapshot.num_failures) + " of the results are failures";
}

}  // namespace

examples::FlagGroup RunFlags() {
  return {"run", {"output", "max_seconds", "devices", "tasks"}};
}

void RunCommand() {
  const Measurement::Settings settings = SettingsFromFlags();
  examples::CheckWritable(FLAGS_output);
  const Measurement measurement(settings);
  bool has_ended = false;
  std::string failure;
  {
    const InterruptGuard guard;  // A signal takes effect when this goes.
    has_ended = Supervise(measurement);
    failure = Conclude(measurement.TakeSnapshot());
  }
  if (!has_ended) {
    // A call is still under way. To return would be to wait for it.
    if (!std::cout.flush()) failure = "cannot write to standard output";
    if (!failure.empty()) std::cerr << "device_bench: " << failure << '\n';
    std::_Exit(failure.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  if (!failure.empty()) throw std::runtime_error(failure);
}

}  // namespace ceres_gpu::device_bench
