#include "device_bench/numbers.h"

#include <cmath>

#include "platform/format.h"

namespace ceres_gpu::device_bench {

std::string FormatNumber(double value) {
  // From here on, three digits round to a whole number.
  constexpr double kWhole = 99.95;
  constexpr double kTooLong = 1e15;
  if (value >= kWhole && value < kTooLong)
    return FormatCount(std::llround(value));
  return internal::Format("%#.3g", value);
}

std::string FormatCount(std::int64_t count) {
  std::string text = std::to_string(count);
  for (int i = static_cast<int>(text.size()) - 3; i > 0; i -= 3)
    text.insert(i, ",");
  return text;
}

double ScaleRate(double rate, Unit unit) {
  return rate / (unit == Unit::kFlop ? 1e9 : 1e6);
}

std::string RateName(Unit unit) {
  return (unit == Unit::kFlop ? "G" : "M ") + std::string(ToString(unit)) +
         "/s";
}

std::string FormatCell(const SummaryData::Cell& cell, Unit unit) {
  if (!cell.peak) return cell.has_failure ? "failed" : "-";
  return FormatNumber(ScaleRate(*cell.peak, unit)) +
         (cell.has_failure ? "*" : "");
}

std::string FormatScore(std::optional<double> score) {
  return score ? internal::Format("%.3f", *score) : "-";
}

}  // namespace ceres_gpu::device_bench
