#include <iostream>
#include <list>
#include <stdexcept>
#include <utility>

#include "common/output_files.h"
#include "device_bench/commands.h"
#include "gflags/gflags.h"

DEFINE_string(html, "", "Write the report as one self-contained page.");
DEFINE_string(csv, "",
              "Write the summary as a table with a row for each device.");
DEFINE_bool(
    reference, true,
    "Compare with the devices that ship with the program. --noreference "
    "leaves them out.");

namespace ceres_gpu::device_bench {
namespace {

using examples::Overwrites;

// The files in reference/.
constexpr const char* kReferenceResults[] = {
#include "reference.inc"
};

}  // namespace

examples::FlagGroup ReportFlags() { return {"report", {"html", "csv"}}; }

Report MakeReport(std::vector<Report::Source> sources) {
  for (const char* json : kReferenceResults) {
    if (!FLAGS_reference) break;
    Report::Source& source = sources.emplace_back();
    source.name = "reference";
    source.is_reference = true;
    std::string error;
    if (!ParseResults(json, &source.results, &error))
      throw std::logic_error("the reference results: " + error);
  }
  return Report(std::move(sources));
}

void ReportCommand(const std::vector<std::string>& paths) {
  if (paths.empty() && !FLAGS_reference)
    throw std::invalid_argument("there is nothing to report: name a file");
  if (Overwrites(FLAGS_html, FLAGS_csv))
    throw std::invalid_argument("--html and --csv both name " + FLAGS_csv);
  std::vector<Report::Source> sources;
  for (const std::string& path : paths) {
    Report::Source& source = sources.emplace_back();
    source.name = path;
    std::string error;
    if (!ReadResults(path, &source.results, &error))
      throw std::runtime_error(Printable(error));
    if (Overwrites(FLAGS_html, path) || Overwrites(FLAGS_csv, path))
      throw std::invalid_argument(path +
                                  " is an input, and would be overwritten");
  }
  const Report report = MakeReport(std::move(sources));

  std::list<examples::OutputFile> files;
  if (!FLAGS_html.empty()) files.emplace_back(FLAGS_html).Write(ToHtml(report));
  if (!FLAGS_csv.empty()) files.emplace_back(FLAGS_csv).Write(ToCsv(report));
  for (examples::OutputFile& file : files) file.Close();
  for (examples::OutputFile& file : files) file.Commit();
  std::cout << ToText(report);
}

}  // namespace ceres_gpu::device_bench
