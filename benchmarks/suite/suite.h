// Runs the cases that were asked for, and reports each as it ends.

#ifndef CERES_GPU_BENCHMARKS_SUITE_SUITE_H_
#define CERES_GPU_BENCHMARKS_SUITE_SUITE_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <regex>
#include <string>
#include <vector>

#include "platform/stopwatch.h"
#include "suite/results.h"

namespace ceres_gpu::examples {

struct SuiteSettings {
  std::regex filter;
  bool only_list = false;
  double max_seconds = 0;
  std::uint32_t seed = 0;
  // Multiplies the size of everything that is generated.
  double scale = 1;
  // How long to repeat a timing.
  double repeat_seconds = 0;
  // How long to look for Ceres's fastest setting on one scene.
  double search_seconds = 0;
  bool has_gpu = false;
  std::filesystem::path data;
  std::filesystem::path programs;
  std::string markdown;
  std::string plot;
};

// A case throws this when the machine lacks what it needs.
struct Skip {
  std::string reason;
};

class Suite {
 public:
  // `title` says what the figures were measured on.
  Suite(SuiteSettings settings, std::string title);

  const SuiteSettings& settings() const { return settings_; }

  // "gpu", if there is one, and "cpu".
  std::vector<std::string> Processors() const;
  // The target that holds on a GPU.
  double OnGpu(double target) const {
    return settings_.has_gpu ? target : kParity;
  }

  // Calls `measure` now, or never. It throws if an answer is wrong. A recorded
  // peer is dropped unless the case ran at full size on a GPU machine.
  void Case(const std::string& name,
            const std::function<Measurement()>& measure);

  // Prints all results, worst first. Returns whether every answer was right.
  bool Finish() const;

 private:
  SuiteSettings settings_;
  std::string title_;
  internal::Stopwatch stopwatch_;
  std::vector<CaseResult> results_;
  int num_selected_ = 0;
};

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_BENCHMARKS_SUITE_SUITE_H_
