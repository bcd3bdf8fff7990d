#include "suite/results.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "platform/format.h"
#include "platform/memory.h"

namespace ceres_gpu::examples {
namespace {

using internal::Format;
using Cells = std::array<std::string, 7>;

const Cells kHeading = {"Case",   "Ours", "Theirs", "Ratio",
                        "Target", "Peer", "Notes"};

std::string ThreeDigits(double value) {
  return Format(value < 999 ? "%.3g" : "%.0f", value);
}

Cells ToCells(const CaseResult& result) {
  if (!result.failure.empty())
    return {result.name, "FAILED", "", "", "", "", result.failure};
  const Measurement& ours = result.measurement;
  const auto format = ours.unit == Measurement::Unit::kBytes
                          ? internal::FormatBytes
                          : FormatSeconds;
  if (!ours.peer)
    return {result.name, format(ours.value), "", "", "", "", ours.note};
  const Peer& peer = *ours.peer;
  const double ratio = peer.value / ours.value;
  return {
      result.name,
      format(ours.value),
      format(peer.value),
      ThreeDigits(ratio),
      ThreeDigits(peer.target) + (ratio >= peer.target ? " met" : " missed"),
      peer.name,
      ours.note};
}

std::string Text(const Cells& cells) {
  return Format(
      "%-48s %9s %9s %6s %12s  %s%s%s\n", cells[0].c_str(), cells[1].c_str(),
      cells[2].c_str(), cells[3].c_str(), cells[4].c_str(), cells[5].c_str(),
      cells[5].empty() || cells[6].empty() ? "" : "; ", cells[6].c_str());
}

std::string Markdown(const Cells& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) line += " " + cell + " |";
  std::replace(line.begin(), line.end(), '\n', ' ');
  return line + "\n";
}

double Margin(const CaseResult& result) {
  if (!result.failure.empty()) return -1;
  const std::optional<Peer>& peer = result.measurement.peer;
  return peer ? peer->value / result.measurement.value / peer->target
              : HUGE_VAL;
}

}  // namespace

Peer Recorded(const std::string& name, double value, double goal) {
  return {name + " (recorded)", value, value / goal, true};
}

Peer Goal(double goal) { return {"goal", goal, 1, true}; }

std::string FormatSeconds(double seconds) {
  if (seconds >= 1) return ThreeDigits(seconds) + " s";
  if (seconds >= 1e-3) return ThreeDigits(1e3 * seconds) + " ms";
  return ThreeDigits(1e6 * seconds) + " us";
}

std::string TextHeading() { return Text(kHeading); }

std::string TextRow(const CaseResult& result) { return Text(ToCells(result)); }

std::vector<CaseResult> WorstFirst(std::vector<CaseResult> results) {
  std::stable_sort(
      results.begin(), results.end(),
      [](const auto& a, const auto& b) { return Margin(a) < Margin(b); });
  return results;
}

std::string MarkdownTables(const std::vector<CaseResult>& results) {
  std::string text;
  std::string last_group;
  for (CaseResult result : results) {
    const std::string group = result.name.substr(0, result.name.find('/'));
    if (group != last_group) {
      text += "\n## " + group + "\n\n" + Markdown(kHeading) +
              "|---|--:|--:|--:|--:|---|---|\n";
    }
    last_group = group;
    result.name.erase(0, group.size() + 1);
    text += Markdown(ToCells(result));
  }
  return text;
}

}  // namespace ceres_gpu::examples
