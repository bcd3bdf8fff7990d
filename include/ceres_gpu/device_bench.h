// Ranks devices as MathWorks gpuBench's SummaryData does. Link
// ceres_gpu::device_bench.
//
// The summary is a table with a row for each device, and a column for each
// (function, data type) that any device has. A cell is the peak rate over all
// sizes. With best(c) the highest peak of column c,
//
//   score(row) = mean of peak(row, c) / best(c)
//
// over those of MTimes, Backslash and FFT in double that the row has.

#ifndef CERES_GPU_DEVICE_BENCH_H_
#define CERES_GPU_DEVICE_BENCH_H_

#include <optional>
#include <string>
#include <vector>

#include "ceres_gpu/device_bench_results.h"

namespace ceres_gpu::device_bench {

class SummaryData {
 public:
  struct Column {
    // Such as "MTimes (double)".
    std::string LongName() const;
    // Whether it is MTimes, Backslash or FFT, in any data type.
    bool IsGpuBenchTask() const;
    bool Holds(const Series& series) const;

    std::string function;
    DataType data_type;
    Unit unit;
  };

  struct Cell {
    // In the column's unit per second; the best, if a device has several series
    // in the column. None if no size has a rate.
    std::optional<double> peak;
    // Whether some size failed, as opposed to not being run.
    bool has_failure = false;
  };

  struct Row {
    std::string name;
    // The name, followed by " #1", " #2" ... where devices share one.
    std::string label;
    // The device's position in the constructor's argument.
    int position = 0;
    // How many of the columns that count towards the score have a peak.
    int coverage = 0;
    // None if the coverage is 0.
    std::optional<double> score;
    // The geometric mean of the same ratios. Unlike the score, it keeps two
    // complete devices in their order whatever other device is added.
    std::optional<double> geometric_score;
    std::vector<Cell> cells;
  };

  // `selected` is the position in `devices` of the one to point out. There may
  // be no devices at all.
  explicit SummaryData(const std::vector<DeviceResults>& devices,
                       std::optional<int> selected = std::nullopt);

  // By falling coverage, then falling score, then name, then position.
  const std::vector<Row>& rows() const { return rows_; }
  // By data type, then unit, then falling best peak, then function name.
  const std::vector<Column>& columns() const { return columns_; }

  // The selected device's row; none if `selected` was no device's position.
  std::optional<int> selected_device() const { return selected_device_; }
  // The coverage of a complete device: the scored columns that anyone has.
  int full_coverage() const { return full_coverage_; }
  // The highest peak of a column; none if it has no peak.
  std::optional<double> BestPeak(int column) const;
  std::vector<int> ColumnsOfType(DataType data_type) const;

  // The same table under gpuBench's names, with an entry for each row...
  std::vector<std::string> DeviceNames() const;
  std::vector<std::optional<double>> Scores() const;
  std::vector<int> SortOrder() const;
  // ...or for each column.
  std::vector<std::string> FunctionNames() const;
  std::vector<DataType> DataTypes() const;
  std::vector<std::string> LongNames() const;
  // The cell's peak; none in a column whose unit is not FLOP.
  std::optional<double> PeakFlops(int row, int column) const;

 private:
  void Tabulate(const std::vector<DeviceResults>& devices);
  void Score();

  std::vector<Row> rows_;
  std::vector<Column> columns_;
  std::optional<int> selected_device_;
  int full_coverage_ = 0;
};

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_DEVICE_BENCH_H_
