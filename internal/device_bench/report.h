// Results from several machines, merged and ranked, as text, CSV or HTML.
// Whatever text the files hold stays text in each of them.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_REPORT_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_REPORT_H_

#include <string>
#include <vector>

#include "ceres_gpu/device_bench.h"
#include "device_bench/advice.h"

namespace ceres_gpu::device_bench {

class Report {
 public:
  struct Source {
    std::string name;  // Such as the file's.
    MachineResults results;
    // Whether it is there for comparison, rather than the user's.
    bool is_reference = false;
  };

  struct Advice {
    std::string source;
    std::vector<DeviceAdvice> devices;
  };

  // A reference device with the name of one of the user's is left out. The
  // selected device is the user's first GPU, or else their first host.
  explicit Report(std::vector<Source> sources);

  const SummaryData& summary() const { return summary_; }
  const DeviceResults& device(const SummaryData::Row& row) const {
    return devices_[row.position];
  }
  const Source& source(const SummaryData::Row& row) const {
    return sources_[source_of_device_[row.position]];
  }
  // For the user's machines; without any, for the reference machines.
  const std::vector<Advice>& advice() const { return advice_; }

  // Such as "2 of 3".
  std::string Coverage(const SummaryData::Row& row) const;
  // Such as "host, reference"; empty for a GPU of the user's.
  std::string Remarks(const SummaryData::Row& row) const;

  // The summary's columns that show one part of the report.
  enum class Part { kGpuBench, kSolver, kCec };
  std::vector<int> ColumnsOf(Part part) const;

 private:
  std::vector<Source> sources_;
  std::vector<DeviceResults> devices_;
  std::vector<int> source_of_device_;
  SummaryData summary_{std::vector<DeviceResults>()};
  std::vector<Advice> advice_;
};

// Such as "Cholesky (mixed, lapack)".
std::string SeriesName(const Series& series);

// `text` with a space for each character that would control a terminal.
std::string Printable(std::string text);

std::string ToText(const Report& report);
// A row for each device, with rates per second and no prefix.
std::string ToCsv(const Report& report);
// One page that refers to no other file.
std::string ToHtml(const Report& report);

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_REPORT_H_
