#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "ceres_gpu/device_bench.h"
#include "device_bench/catalog.h"

namespace ceres_gpu::device_bench {
namespace {

template <class T, class Get>
auto Collect(const std::vector<T>& items, Get get) {
  std::vector<decltype(get(items[0]))> values;
  for (const T& item : items) values.push_back(get(item));
  return values;
}

// An absent optional is less than any value, here and in every sort below.
void KeepHigher(std::optional<double> candidate, std::optional<double>* best) {
  *best = std::max(*best, candidate);
}

void Label(std::vector<SummaryData::Row>* rows) {
  std::map<std::string, int> total;
  std::map<std::string, int> seen;
  for (const SummaryData::Row& row : *rows) ++total[row.name];
  for (SummaryData::Row& row : *rows) {
    row.label = row.name;
    if (total[row.name] > 1)
      row.label += " #" + std::to_string(++seen[row.name]);
  }
}

}  // namespace

std::string SummaryData::Column::LongName() const {
  return function + " (" + ToString(data_type) + ")";
}

bool SummaryData::Column::IsGpuBenchTask() const {
  return unit == Unit::kFlop &&
         (function == kMTimes || function == kBackslash || function == kFft);
}

bool SummaryData::Column::Holds(const Series& series) const {
  return function == series.function && data_type == series.data_type &&
         unit == series.unit;
}

SummaryData::SummaryData(const std::vector<DeviceResults>& devices,
                         std::optional<int> selected) {
  Tabulate(devices);
  Label(&rows_);
  Score();
  std::sort(rows_.begin(), rows_.end(), [](const Row& a, const Row& b) {
    return std::tie(b.coverage, b.score, a.name, a.position) <
           std::tie(a.coverage, a.score, b.name, b.position);
  });
  for (std::size_t i = 0; i < rows_.size(); ++i)
    if (rows_[i].position == selected) selected_device_ = static_cast<int>(i);
}

void SummaryData::Tabulate(const std::vector<DeviceResults>& devices) {
  struct Entries {
    std::vector<Cell> cells;  // By the devices' positions.
    std::optional<double> best;
  };
  using Key = std::tuple<std::string, DataType, Unit>;
  std::map<Key, Entries> table;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    for (const Series& series : devices[i].series) {
      Entries& entries =
          table[{series.function, series.data_type, series.unit}];
      entries.cells.resize(devices.size());
      Cell& cell = entries.cells[i];
      if (const Sample* peak = series.Peak())
        KeepHigher(peak->Rate(), &cell.peak);
      KeepHigher(cell.peak, &entries.best);
      for (const Sample& sample : series.samples)
        cell.has_failure |= !sample.failure.empty();
    }
  }

  std::vector<std::pair<Column, const Entries*>> sorted;
  for (const auto& [key, entries] : table) {
    const auto& [function, data_type, unit] = key;
    sorted.push_back({{function, data_type, unit}, &entries});
  }
  std::sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) {
    return std::tie(a.first.data_type, a.first.unit, b.second->best,
                    a.first.function) < std::tie(b.first.data_type,
                                                 b.first.unit, a.second->best,
                                                 b.first.function);
  });

  for (const auto& [column, entries] : sorted) columns_.push_back(column);
  for (std::size_t i = 0; i < devices.size(); ++i) {
    Row& row = rows_.emplace_back();
    row.name = devices[i].name;
    row.position = static_cast<int>(i);
    for (const auto& [column, entries] : sorted)
      row.cells.push_back(entries->cells[i]);
  }
}

void SummaryData::Score() {
  std::map<int, double> best_of_scored;
  for (const int column : ColumnsOfType(DataType::kDouble)) {
    const std::optional<double> best = BestPeak(column);
    if (best && columns_[column].IsGpuBenchTask())
      best_of_scored[column] = *best;
  }
  full_coverage_ = static_cast<int>(best_of_scored.size());

  for (Row& row : rows_) {
    std::vector<double> ratios;
    for (const auto& [column, best] : best_of_scored)
      if (const auto& peak = row.cells[column].peak)
        ratios.push_back(*peak / best);
    if (ratios.empty()) continue;
    // Equal ratios in other columns then round to the same score, and tie.
    std::sort(ratios.begin(), ratios.end());
    double sum = 0;
    double product = 1;
    for (const double ratio : ratios) {
      sum += ratio;
      product *= ratio;
    }
    row.coverage = static_cast<int>(ratios.size());
    row.score = sum / row.coverage;
    row.geometric_score = std::pow(product, 1.0 / row.coverage);
  }
}

std::optional<double> SummaryData::BestPeak(int column) const {
  std::optional<double> best;
  for (const Row& row : rows_) KeepHigher(row.cells[column].peak, &best);
  return best;
}

std::vector<int> SummaryData::ColumnsOfType(DataType data_type) const {
  std::vector<int> found;
  for (std::size_t i = 0; i < columns_.size(); ++i)
    if (columns_[i].data_type == data_type)
      found.push_back(static_cast<int>(i));
  return found;
}

std::vector<std::string> SummaryData::DeviceNames() const {
  return Collect(rows_, [](const Row& row) { return row.name; });
}

std::vector<std::optional<double>> SummaryData::Scores() const {
  return Collect(rows_, [](const Row& row) { return row.score; });
}

std::vector<int> SummaryData::SortOrder() const {
  return Collect(rows_, [](const Row& row) { return row.position; });
}

std::vector<std::string> SummaryData::FunctionNames() const {
  return Collect(columns_,
                 [](const Column& column) { return column.function; });
}

std::vector<DataType> SummaryData::DataTypes() const {
  return Collect(columns_,
                 [](const Column& column) { return column.data_type; });
}

std::vector<std::string> SummaryData::LongNames() const {
  return Collect(columns_,
                 [](const Column& column) { return column.LongName(); });
}

std::optional<double> SummaryData::PeakFlops(int row, int column) const {
  if (columns_[column].unit != Unit::kFlop) return std::nullopt;
  return rows_[row].cells[column].peak;
}

}  // namespace ceres_gpu::device_bench
