#include <iomanip>
#include <sstream>

#include "device_bench/report.h"

namespace ceres_gpu::device_bench {
namespace {

// A spreadsheet takes even a quoted field for a formula if it starts like one,
// unless an apostrophe comes first.
void WriteText(const std::string& text, std::ostream& csv) {
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  const bool is_formula =
      start != std::string::npos && text.find_first_of("=+-@") == start;
  csv << ',' << std::quoted((is_formula ? "'" : "") + text, '"', '"');
}

void WriteNumber(std::optional<double> value, std::ostream& csv) {
  csv << ',';
  if (value) csv << *value;
}

}  // namespace

std::string ToCsv(const Report& report) {
  const SummaryData& summary = report.summary();
  std::ostringstream csv;
  csv << "rank,device,source,is_host,score,geometric_score,coverage";
  for (const SummaryData::Column& column : summary.columns())
    WriteText(column.LongName() + " " + ToString(column.unit) + "/s", csv);
  csv << "\r\n";

  int rank = 0;
  for (const SummaryData::Row& row : summary.rows()) {
    csv << ++rank;
    WriteText(row.label, csv);
    WriteText(report.source(row).name, csv);
    csv << ',' << std::boolalpha << report.device(row).is_host;
    WriteNumber(row.score, csv);
    WriteNumber(row.geometric_score, csv);
    csv << ',' << row.coverage;
    for (const SummaryData::Cell& cell : row.cells) {
      WriteNumber(cell.peak, csv);
      if (!cell.peak && cell.has_failure) csv << "failed";
    }
    csv << "\r\n";
  }
  return csv.str();
}

}  // namespace ceres_gpu::device_bench
