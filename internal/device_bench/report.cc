#include "device_bench/report.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "device_bench/catalog.h"

namespace ceres_gpu::device_bench {

Report::Report(std::vector<Source> sources) : sources_(std::move(sources)) {
  std::set<std::string> users_names;
  for (const Source& source : sources_) {
    if (source.is_reference) continue;
    for (const DeviceResults& device : source.results.devices)
      users_names.insert(device.name);
  }

  std::optional<int> selected;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const Source& source = sources_[i];
    for (const DeviceResults& device : source.results.devices) {
      if (source.is_reference && users_names.count(device.name) > 0) continue;
      if (!source.is_reference &&
          (!selected || (devices_[*selected].is_host && !device.is_host)))
        selected = static_cast<int>(devices_.size());
      devices_.push_back(device);
      source_of_device_.push_back(static_cast<int>(i));
    }
    if (source.is_reference == users_names.empty() &&
        !source.results.devices.empty())
      advice_.push_back({source.name, Advise(source.results)});
  }
  summary_ = SummaryData(devices_, selected);
}

std::string Report::Coverage(const SummaryData::Row& row) const {
  return std::to_string(row.coverage) + " of " +
         std::to_string(summary_.full_coverage());
}

std::string Report::Remarks(const SummaryData::Row& row) const {
  std::string remarks;
  for (const auto& [applies, remark] :
       {std::pair(device(row).is_host, "host"),
        std::pair(source(row).is_reference, "reference"),
        std::pair(source(row).results.interrupted, "interrupted")}) {
    if (applies) remarks += (remarks.empty() ? "" : ", ") + std::string(remark);
  }
  return remarks;
}

std::vector<int> Report::ColumnsOf(Part part) const {
  const std::vector<SummaryData::Column>& all = summary_.columns();
  std::vector<int> columns;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool is_cec = FindTask(all[i].function).name == std::string(kCec);
    if (part == (all[i].IsGpuBenchTask() ? Part::kGpuBench
                 : is_cec                ? Part::kCec
                                         : Part::kSolver))
      columns.push_back(static_cast<int>(i));
  }
  if (part == Part::kCec) {
    // By number, which is how people look for one.
    const auto key = [&](int i) {
      return std::tuple(all[i].data_type, all[i].function.size(),
                        all[i].function, i);
    };
    std::sort(columns.begin(), columns.end(),
              [&](int a, int b) { return key(a) < key(b); });
  }
  return columns;
}

std::string SeriesName(const Series& series) {
  return series.function + " (" + ToString(series.data_type) +
         (series.library.empty() ? "" : ", " + series.library) + ")";
}

}  // namespace ceres_gpu::device_bench
