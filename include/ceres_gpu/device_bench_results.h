// What device_bench measures on one machine, and its JSON form, whose fields
// docs/device_bench.md describes. Link ceres_gpu::device_bench.

#ifndef CERES_GPU_DEVICE_BENCH_RESULTS_H_
#define CERES_GPU_DEVICE_BENCH_RESULTS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ceres_gpu::device_bench {

// The newest version of the JSON format that this library reads.
inline constexpr int kFormatVersion = 1;

// In the order of their names. Mixed is a low-precision factorisation that is
// refined in double.
enum class DataType { kDouble, kMixed, kSingle };

// What a task's work is counted in.
enum class Unit { kFlop, kObservation, kEvaluation };

// "double", "mixed" or "single".
const char* ToString(DataType data_type);
// "FLOP", "observations" or "evaluations".
const char* ToString(Unit unit);

// One size of one task.
struct Sample {
  // Work per second. NaN for a failure, and unless the work, the time and their
  // ratio are all finite and positive.
  double Rate() const;

  std::int64_t size = 0;
  double work = 0;
  double seconds = 0;
  // Why there is no time: an error, or a wrong result. Empty on success.
  std::string failure = {};
};

// One task in one data type, over a sweep of sizes.
struct Series {
  // The first sample with the highest rate; null if none has a rate.
  const Sample* Peak() const;

  std::string function;
  DataType data_type = DataType::kDouble;
  std::vector<Sample> samples = {};
  Unit unit = Unit::kFlop;
  // "eigen", "lapack" or "cuda" for a task that has several back ends.
  std::string library = {};
};

struct DeviceResults {
  std::string name;
  std::vector<Series> series = {};
  bool is_host = false;
  // The time to create a GPU's context, which each process pays once.
  double startup_seconds = 0;
  // Facts for people to read, such as {"Memory", "85.0 GB"}.
  std::map<std::string, std::string> configuration = {};
};

// The contents of one file.
struct MachineResults {
  std::vector<DeviceResults> devices;
  // When the run began, in UTC, as 2027-01-02T20:15:00Z.
  std::string timestamp = {};
  // Whether the run was stopped before its time was up.
  bool interrupted = false;
};

std::string ToJson(const MachineResults& results);

// These return false, with the cause in `error` and `results` as it was, if the
// text is malformed or of a newer version. ReadResults' error names the file.
bool ParseResults(std::string_view json, MachineResults* results,
                  std::string* error);
bool ReadResults(const std::string& path, MachineResults* results,
                 std::string* error);

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_DEVICE_BENCH_RESULTS_H_
