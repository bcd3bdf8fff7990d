#include "device_bench/rate_plot.h"

#include <cmath>
#include <map>

#include "device_bench/catalog.h"
#include "device_bench/numbers.h"

namespace ceres_gpu::device_bench {
namespace {

using std::to_string;

constexpr int kWidth = 340;
constexpr int kHeight = 220;
// The margins leave room for the labels.
constexpr int kLeft = 40;
constexpr int kRight = kWidth - 16;
constexpr int kTop = 24;
constexpr int kBottom = kHeight - 36;

// Such as "0.1", "100" or "10M".
std::string DecadeName(int decade) {
  constexpr const char* kPrefixes[] = {"", "k", "M", "G"};
  if (decade < -3 || decade >= 12) return "1e" + to_string(decade);
  if (decade < 0) return "0." + std::string(-decade - 1, '0') + "1";
  return "1" + std::string(decade % 3, '0') + kPrefixes[decade / 3];
}

}  // namespace

RatePlot::RatePlot(const Report& report, int column)
    : column_(report.summary().columns()[column]),
      id_("plot" + to_string(column)),
      size_{kLeft, kRight},
      rate_{kBottom, kTop} {
  std::vector<const Series*> all;
  for (const SummaryData::Row& row : report.summary().rows()) {
    if (!row.cells[column].peak) continue;
    for (const Series& series : report.device(row).series)
      if (column_.Holds(series)) all.push_back(&series);
  }
  for (const Series* series : all) {
    for (const Sample& sample : series->samples) {
      if (!(sample.Rate() > 0)) continue;
      size_.Include(static_cast<double>(sample.size));
      rate_.Include(ScaleRate(sample.Rate(), column_.unit));
    }
  }
  Html content = Axes();
  for (const Series* series : all) content += Curve(*series, "other");
  backdrop_ = Html("g", {{"id", id_}}, content);
}

std::pair<int, int> RatePlot::ToPixels(const Sample& sample) const {
  return {size_.ToPixel(std::log10(sample.size)),
          rate_.ToPixel(std::log10(ScaleRate(sample.Rate(), column_.unit)))};
}

Html RatePlot::Axes() const {
  Html labels = Label(0, 11, "start", RateName(column_.unit)) +
                Label((kLeft + kRight) / 2, kHeight - 4, "middle",
                      FindTask(column_.function).size_name);
  std::string grid;
  for (const int tick : size_.Ticks()) {
    const int x = size_.ToPixel(tick);
    grid +=
        "M" + to_string(x) + " " + to_string(kTop) + "V" + to_string(kBottom);
    labels += Label(x, kBottom + 15, "middle", DecadeName(tick));
  }
  for (const int tick : rate_.Ticks()) {
    const int y = rate_.ToPixel(tick);
    grid +=
        "M" + to_string(kLeft) + " " + to_string(y) + "H" + to_string(kRight);
    labels += Label(kLeft - 6, y + 4, "end", DecadeName(tick));
  }
  return Html("path", {{"class", "grid"}, {"d", grid}}) + labels;
}

Html RatePlot::Curve(const Series& series, const char* style) const {
  std::multimap<int, int> pixels;
  for (const Sample& sample : series.samples)
    if (sample.Rate() > 0) pixels.insert(ToPixels(sample));
  std::string points;
  for (const auto& [x, y] : pixels)
    points += to_string(x) + "," + to_string(y) + " ";
  return {"polyline", {{"class", style}, {"points", points}}};
}

Html RatePlot::Draw(const Series& series) const {
  Html content = Html("use", {{"href", "#" + id_}}) + Curve(series, "this");
  if (const Sample* peak = series.Peak()) {
    const auto [x, y] = ToPixels(*peak);
    content += Html("circle", {{"class", "peak"},
                               {"cx", to_string(x)},
                               {"cy", to_string(y)},
                               {"r", "5"}});
    content +=
        Label(kRight, 11, "end",
              "peak " + FormatNumber(ScaleRate(peak->Rate(), series.unit)));
  }
  return {"svg",
          {{"viewBox", "0 0 " + to_string(kWidth) + " " + to_string(kHeight)},
           {"role", "img"},
           {"aria-label", SeriesName(series) + ": rate against size"}},
          content};
}

}  // namespace ceres_gpu::device_bench
