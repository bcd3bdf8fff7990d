#include "suite/suite.h"

#include <cstdio>
#include <stdexcept>

#include "common/output_files.h"

namespace ceres_gpu::examples {

Suite::Suite(SuiteSettings settings, std::string title)
    : settings_(std::move(settings)), title_(std::move(title)) {
  if (!settings_.only_list)
    std::printf("%s\n\nAt, s %s", title_.c_str(), TextHeading().c_str());
}

std::vector<std::string> Suite::Processors() const {
  if (settings_.has_gpu) return {"gpu", "cpu"};
  return {"cpu"};
}

void Suite::Case(const std::string& name,
                 const std::function<Measurement()>& measure) {
  if (!std::regex_search(name, settings_.filter)) return;
  ++num_selected_;
  if (settings_.only_list) {
    std::puts(name.c_str());
    return;
  }
  if (stopwatch_.Seconds() > settings_.max_seconds) return;
  CaseResult result = {name, {}, ""};
  try {
    result.measurement = measure();
  } catch (const Skip& skip) {
    std::printf("      %s is skipped: %s\n", name.c_str(), skip.reason.c_str());
    return;
  } catch (const std::exception& error) {
    result.failure = error.what();
  }
  std::optional<Peer>& peer = result.measurement.peer;
  if (peer && peer->is_recorded && (!settings_.has_gpu || settings_.scale != 1))
    peer.reset();
  std::printf("%5.1f %s", stopwatch_.Seconds(), TextRow(result).c_str());
  std::fflush(stdout);
  results_.push_back(std::move(result));
  if (!settings_.markdown.empty())
    WriteFileAtomically(settings_.markdown,
                        title_ + "\n" + MarkdownTables(results_));
}

bool Suite::Finish() const {
  if (num_selected_ == 0)
    throw std::invalid_argument("--filter matches no case; see --list");
  if (settings_.only_list) return true;
  std::printf("\nWorst first, against its target:\n%s", TextHeading().c_str());
  int num_failed = 0;
  for (const CaseResult& result : WorstFirst(results_)) {
    std::fputs(TextRow(result).c_str(), stdout);
    num_failed += !result.failure.empty();
  }
  std::printf("\n%zu of %d cases ran in %.0f s, and %d failed.\n",
              results_.size(), num_selected_, stopwatch_.Seconds(), num_failed);
  return num_failed == 0;
}

}  // namespace ceres_gpu::examples
