#include <algorithm>

#include "device_bench/catalog.h"
#include "device_bench/numbers.h"
#include "device_bench/report.h"
#include "platform/wrap.h"

namespace ceres_gpu::device_bench {
namespace {

using Table = std::vector<std::vector<std::string>>;

// Figures are aligned right. Free text comes last in a line, where its width
// on the screen does not matter.
std::string Align(const Table& table) {
  std::vector<std::size_t> widths(table[0].size() - 1);
  for (const auto& line : table)
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], line[i].size());
  std::string text;
  for (const auto& line : table) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      text += std::string(widths[i] - line[i].size(), ' ') + line[i] + "  ";
    text += Printable(line.back());
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string Ranking(const Report& report) {
  const SummaryData& summary = report.summary();
  const std::vector<int> columns = report.ColumnsOf(Report::Part::kGpuBench);
  Table table = {{"", "", ""}, {"Rank", "Score", "Tasks"}};
  for (const int column : columns) {
    table[0].push_back(summary.columns()[column].function);
    table[1].push_back(ToString(summary.columns()[column].data_type));
  }
  table[0].push_back("");
  table[1].push_back("Device");
  int rank = 0;
  for (const SummaryData::Row& row : summary.rows()) {
    const bool is_selected = summary.selected_device() == rank;
    auto& line = table.emplace_back();
    line = {(is_selected ? "> " : "") + std::to_string(++rank),
            FormatScore(row.score), report.Coverage(row)};
    for (const int column : columns)
      line.push_back(FormatCell(row.cells[column], Unit::kFlop));
    const std::string remarks = report.Remarks(row);
    line.push_back(row.label + (remarks.empty() ? "" : " [" + remarks + "]"));
  }
  return "Peak " + RateName(Unit::kFlop) +
         ". The score is on doubles; 1 is the best at every task.\n\n" +
         Align(table);
}

// These have too many columns for a screen, so each becomes a line.
std::string OtherTasks(const Report& report) {
  const SummaryData& summary = report.summary();
  Table table(1);
  for (std::size_t rank = 1; rank <= summary.rows().size(); ++rank)
    table[0].push_back("Rank " + std::to_string(rank));
  table[0].push_back("Task");
  for (const Report::Part part : {Report::Part::kSolver, Report::Part::kCec}) {
    for (const int index : report.ColumnsOf(part)) {
      const SummaryData::Column& column = summary.columns()[index];
      auto& line = table.emplace_back();
      for (const SummaryData::Row& row : summary.rows())
        line.push_back(FormatCell(row.cells[index], column.unit));
      line.push_back(column.LongName() + ", " + RateName(column.unit));
    }
  }
  return table.size() == 1 ? "" : "\n" + Align(table);
}

std::string Bullet(const std::string& text) {
  return internal::Wrap("  -", text);
}

std::string Failures(const Report& report) {
  std::string text;
  for (const SummaryData::Row& row : report.summary().rows()) {
    for (const Series& series : report.device(row).series) {
      for (const Sample& sample : series.samples) {
        if (sample.failure.empty()) continue;
        text += Bullet(Printable(row.label + ", " + SeriesName(series) + ", " +
                                 FormatCount(sample.size) + " " +
                                 FindTask(series.function).size_name + ": " +
                                 sample.failure));
      }
    }
  }
  return text.empty() ? "" : "\n* Failures\n" + text;
}

}  // namespace

std::string Printable(std::string text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // UTF-8 writes the controls U+0080 to U+009F as 0xC2 and that byte.
    if (byte == 0xC2 && static_cast<unsigned char>(text[i + 1]) < 0xA0)
      text.replace(i, 2, " ");
    if (byte < ' ' || byte == 0x7F) text[i] = ' ';
  }
  return text;
}

std::string ToText(const Report& report) {
  std::string text = Ranking(report) + OtherTasks(report) + Failures(report);
  for (const Report::Advice& advice : report.advice()) {
    for (const DeviceAdvice& device : advice.devices) {
      text += "\nAdvice for " +
              Printable(device.device + " (" + advice.source + ")") + '\n' +
              Bullet(device.library) + Bullet(device.precision);
    }
  }
  return text;
}

}  // namespace ceres_gpu::device_bench
