// What the cases measure, and its tables.

#ifndef CERES_GPU_BENCHMARKS_SUITE_RESULTS_H_
#define CERES_GPU_BENCHMARKS_SUITE_RESULTS_H_

#include <optional>
#include <string>
#include <vector>

namespace ceres_gpu::examples {

// Nothing should be more than 10% slower than its peer.
inline constexpr double kParity = 1 / 1.1;

struct Peer {
  std::string name;
  double value;
  // The least ratio of its value to ours that meets the project's target.
  double target = kParity;
  // The value was not measured in this run, and holds for an H100 and its host.
  bool is_recorded = false;
};

// A peer that was recorded at `value`, where ours should take at most `goal`.
Peer Recorded(const std::string& name, double value, double goal);
// A goal for an H100 that has no peer.
Peer Goal(double goal);

// Less is better, in either unit.
struct Measurement {
  enum class Unit { kSeconds, kBytes };

  double value = 0;
  std::optional<Peer> peer = {};
  std::string note = {};
  Unit unit = Unit::kSeconds;
};

struct CaseResult {
  // Its first part, up to a '/', is the case's group.
  std::string name;
  Measurement measurement;
  // Why there is no measurement, such as a wrong answer; empty if there is one.
  std::string failure;
};

// Such as "12.3 ms".
std::string FormatSeconds(double seconds);

// A line of a table in text.
std::string TextHeading();
std::string TextRow(const CaseResult& result);

// Failures, then by the ratio's distance from its target, then what has no
// peer.
std::vector<CaseResult> WorstFirst(std::vector<CaseResult> results);

// A table for each group.
std::string MarkdownTables(const std::vector<CaseResult>& results);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_BENCHMARKS_SUITE_RESULTS_H_
