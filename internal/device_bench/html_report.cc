#include <map>
#include <sstream>

#include "device_bench/catalog.h"
#include "device_bench/html.h"
#include "device_bench/numbers.h"
#include "device_bench/rate_plot.h"
#include "device_bench/report.h"

namespace ceres_gpu::device_bench {
namespace {

using Row = SummaryData::Row;

// The build turns report.css and report.js into string literals.
constexpr char kStyle[] =
#include "report.css.inc"
    ;
constexpr char kScript[] =
#include "report.js.inc"
    ;

std::string Anchor(const Row& row) {
  return "device" + std::to_string(row.position);
}

std::string Anchor(const Row& row, int column) {
  return Anchor(row) + "-" + std::to_string(column);
}

Html DeviceName(const Report& report, const Row& row) {
  return Html("a", {{"href", "#" + Anchor(row)}}, row.label) + " " +
         Html("small", {}, report.Remarks(row));
}

// A cell that sorts by `key`, and last if there is none.
Html SortableCell(std::optional<double> key, const Html& content) {
  std::ostringstream text;
  if (key) text << *key;
  return {"td", {{"data-key", text.str()}}, content};
}

Html SortableHeading(const std::string& title, const std::string& detail = "") {
  return {"th",
          {{"scope", "col"}},
          Html("button", {}, Html(title) + Html("small", {}, detail))};
}

Html SummaryTable(const Report& report, Report::Part part,
                  const std::vector<int>& columns) {
  const bool with_score = part == Report::Part::kGpuBench;
  const SummaryData& summary = report.summary();
  Html head = SortableHeading("Device");
  if (with_score) {
    head += SortableHeading("Rank") + SortableHeading("Score") +
            SortableHeading("Tasks");
  }
  for (const int index : columns) {
    const SummaryData::Column& column = summary.columns()[index];
    // The titles of the other parts give their one unit.
    const std::string unit =
        part == Report::Part::kSolver ? "\n" + RateName(column.unit) : "";
    // A CEC function's number is enough.
    const std::size_t start =
        part == Report::Part::kCec ? column.function.find(' ') + 1 : 0;
    head += SortableHeading(column.function.substr(start),
                            ToString(column.data_type) + unit);
  }

  Html body;
  int rank = 0;
  for (const Row& row : summary.rows()) {
    ++rank;
    Html cells("th", {{"scope", "row"}}, DeviceName(report, row));
    if (with_score) {
      cells += SortableCell(-rank, std::to_string(rank)) +
               SortableCell(row.score, FormatScore(row.score)) +
               SortableCell(row.coverage, report.Coverage(row));
    }
    for (const int index : columns) {
      const SummaryData::Cell& cell = row.cells[index];
      const Html text = FormatCell(cell, summary.columns()[index].unit);
      cells += SortableCell(
          cell.peak, cell.peak || cell.has_failure
                         ? Html("a", {{"href", "#" + Anchor(row, index)}}, text)
                         : text);
    }
    body +=
        Html("tr", {{"class", report.source(row).is_reference ? "" : "mine"}},
             cells);
  }
  return {
      "div",
      {{"class", "scroll"}},
      Html("table", {{"class", "sortable"}},
           Html("thead", {}, Html("tr", {}, head)) + Html("tbody", {}, body))};
}

// A group of bars for each task. Tasks differ a hundredfold in rate, so each
// group is scaled to its own best.
Html BarChart(const Report& report) {
  const SummaryData& summary = report.summary();
  Html groups;
  for (const int index : report.ColumnsOf(Report::Part::kGpuBench)) {
    const SummaryData::Column& column = summary.columns()[index];
    const double best = summary.BestPeak(index).value_or(1);
    Html bars("h3", {}, column.LongName());
    for (const Row& row : summary.rows()) {
      const double percent = 100 * (row.cells[index].peak.value_or(0) / best);
      const Html bar(
          "div",
          {{"class", report.source(row).is_reference ? "bar" : "bar mine"},
           {"style", "width:" + std::to_string(percent) + "%"}});
      bars += Html("span", {{"title", row.label}}, row.label) +
              Html("div", {}, bar) +
              Html("span", {}, FormatCell(row.cells[index], column.unit));
    }
    groups += Html("div", {{"class", "bars"}}, bars);
  }
  return {"div", {{"class", "cards"}}, groups};
}

Html Ranking(const Report& report) {
  constexpr Report::Part kPart = Report::Part::kGpuBench;
  return Html("h2", {}, "Ranking, in peak " + RateName(Unit::kFlop)) +
         Html(
             "p", {},
             "The score is the mean share of the best rate over the three "
             "tasks "
             "in double. Your devices are highlighted, and * marks a task that "
             "failed at some size. Click a heading to sort, or a figure for "
             "its "
             "plot.") +
         SummaryTable(report, kPart, report.ColumnsOf(kPart)) +
         BarChart(report);
}

Html OtherTasks(const Report& report) {
  Html html;
  const std::vector<int> solver = report.ColumnsOf(Report::Part::kSolver);
  if (!solver.empty()) {
    html += Html("h2", {}, "The solver") +
            SummaryTable(report, Report::Part::kSolver, solver);
  }
  // One table of them all would be wider than a screen.
  std::map<DataType, std::vector<int>> cec;
  for (const int column : report.ColumnsOf(Report::Part::kCec))
    cec[report.summary().columns()[column].data_type].push_back(column);
  if (!cec.empty())
    html += Html("h2", {}, "CEC 2022, in " + RateName(Unit::kEvaluation));
  for (const auto& [data_type, columns] : cec)
    html += SummaryTable(report, Report::Part::kCec, columns);
  return html;
}

Html SampleTable(const Series& series) {
  Html head;
  for (const std::string& title :
       {std::string(FindTask(series.function).size_name),
        std::string(ToString(series.unit)), std::string("ms"),
        RateName(series.unit)})
    head += Html("th", {}, title);
  Html rows("tr", {}, head);
  const Sample* peak = series.Peak();
  for (const Sample& sample : series.samples) {
    Html cells("td", {}, FormatCount(sample.size));
    if (sample.Rate() > 0) {
      std::ostringstream work;
      work.precision(3);
      work << sample.work;
      cells +=
          Html("td", {}, work.str()) +
          Html("td", {}, FormatNumber(1e3 * sample.seconds)) +
          Html("td", {}, FormatNumber(ScaleRate(sample.Rate(), series.unit)));
    } else {
      cells += Html("td", {{"colspan", "3"}, {"class", "failure"}},
                    sample.failure.empty() ? "no valid time" : sample.failure);
    }
    rows += Html("tr", {{"class", &sample == peak ? "best" : ""}}, cells);
  }
  return {"details",
          {},
          Html("summary", {}, "Measurements") + Html("table", {}, rows)};
}

Html Configuration(const Report& report, const Row& row) {
  const Report::Source& source = report.source(row);
  Html facts;
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) facts += Html("dt", {}, name) + Html("dd", {}, value);
  };
  add("Source", source.name);
  add("Measured", source.results.timestamp);
  for (const auto& [name, value] : report.device(row).configuration)
    add(name, value);
  return {"dl", {}, facts};
}

Html DeviceSection(const Report& report, const Row& row,
                   const std::vector<int>& columns,
                   const std::vector<RatePlot>& plots) {
  Html cards;
  for (const int index : columns) {
    // Of a column's series, the cell links to the one that gave its figure.
    const std::optional<double> best = row.cells[index].peak;
    bool is_linked = false;
    for (const Series& series : report.device(row).series) {
      if (!report.summary().columns()[index].Holds(series)) continue;
      const Sample* peak = series.Peak();
      Html card = Html("h3", {}, SeriesName(series)) +
                  Html("small", {}, FindTask(series.function).description) +
                  plots[index].Draw(series) + SampleTable(series);
      if (!is_linked && (!best || (peak != nullptr && peak->Rate() == best))) {
        is_linked = true;
        cards += Html("article", {{"id", Anchor(row, index)}}, card);
      } else {
        cards += Html("article", {}, card);
      }
    }
  }
  return Html("h2", {{"id", Anchor(row)}}, DeviceName(report, row)) +
         Configuration(report, row) +
         Html("p", {}, "Grey curves are the other devices and libraries.") +
         Html("div", {{"class", "cards"}}, cards);
}

Html Devices(const Report& report) {
  std::vector<RatePlot> plots;
  Html backdrops;
  for (std::size_t i = 0; i < report.summary().columns().size(); ++i)
    backdrops += plots.emplace_back(report, static_cast<int>(i)).backdrop();
  std::vector<int> columns;
  for (const Report::Part part :
       {Report::Part::kGpuBench, Report::Part::kSolver, Report::Part::kCec})
    for (const int column : report.ColumnsOf(part)) columns.push_back(column);

  Html html("svg", {{"class", "hidden"}}, Html("defs", {}, backdrops));
  for (const Row& row : report.summary().rows())
    html += DeviceSection(report, row, columns, plots);
  return html;
}

Html Advice(const Report& report) {
  Html html("h2", {{"id", "advice"}}, "Advice");
  for (const Report::Advice& advice : report.advice()) {
    for (const DeviceAdvice& device : advice.devices) {
      html +=
          Html("h3", {},
               Html(device.device + " ") + Html("small", {}, advice.source)) +
          Html("ul", {},
               Html("li", {}, device.library) +
                   Html("li", {}, device.precision));
    }
  }
  return html;
}

}  // namespace

std::string ToHtml(const Report& report) {
  const Html title = "device_bench";
  const Html head =
      Html::Verbatim(R"(<meta charset="utf-8">)"
                     R"(<meta name="viewport" content="width=device-width">)") +
      Html("title", {}, title) + Html("style", {}, Html::Verbatim(kStyle));
  const Html body =
      Html("header", {},
           Html("h1", {}, title) + Html("a", {{"href", "#advice"}},
                                        "Which options should I use?")) +
      Ranking(report) + OtherTasks(report) + Devices(report) + Advice(report) +
      Html("script", {}, Html::Verbatim(kScript));
  const Html page("html", {{"lang", "en"}},
                  Html("head", {}, head) + Html("body", {}, body));
  return "<!DOCTYPE html>\n" + page.markup() + '\n';
}

}  // namespace ceres_gpu::device_bench
