// Whole processes: bundle_adjuster, and a Ceres program under the launcher.

#include <cmath>
#include <stdexcept>

#include "bundle_adjuster/bal_file.h"
#include "common/machine_flags.h"
#include "nlohmann/json.hpp"
#include "platform/format.h"
#include "suite/cases.h"
#include "suite/shell.h"
#include "support/temporary_directory.h"

namespace ceres_gpu::examples {
namespace {

using internal::Format;

struct Process {
  double seconds;
  double final_cost;
  double peak_bytes;
  std::string backend;
  // The last line that it printed.
  std::string last_line;
};

// `command` takes bundle_adjuster's flags.
Process Adjust(const std::string& command, int num_iterations,
               const Repeats& repeats) {
  const test::TemporaryDirectory folder;
  // With a second command the shell has to fork. A process that it replaced
  // itself with would count this one's memory as its own peak.
  const std::string line = Format(
      "%s --linear_solver=dense_schur --num_iterations=%d --num_threads=%d "
      "--report_json=%s >%s 2>&1; exit $?",
      command.c_str(), num_iterations, ThreadsFromFlags(),
      Quoted(folder.Path("report")).c_str(),
      Quoted(folder.Path("log")).c_str());
  bool succeeded = true;
  const double seconds = MedianSeconds(
      repeats, [&] { succeeded &= std::system(line.c_str()) == 0; });
  const std::vector<std::string> log =
      Split("\n" + test::ReadFile(folder.Path("log")), '\n');
  const auto last =
      std::find_if(log.rbegin(), log.rend() - 1,
                   [](const auto& text) { return !text.empty(); });
  if (!succeeded) throw std::runtime_error(command + " failed: " + *last);
  const auto report =
      nlohmann::json::parse(test::ReadFile(folder.Path("report")));
  return {seconds, report.at("final_cost"), report.at("peak_host_memory_bytes"),
          report.at("backend"), *last};
}

void RequireSameCost(const Process& ours, const Process& peer) {
  if (std::abs(ours.final_cost / peer.final_cost - 1) <= kWithinReference - 1)
    return;
  throw std::runtime_error(Format("the cost is %.6e and not %.6e",
                                  ours.final_cost, peer.final_cost));
}

// A generated scene's text file, written when it is first wanted.
class SceneFile {
 public:
  SceneFile(std::string name, const SuiteSettings& settings)
      : name_(std::move(name)), settings_(settings) {}

  std::string InputFlag() {
    const std::string path = folder_.Path(name_ + ".txt");
    if (!std::filesystem::exists(path)) {
      WriteBalFile(
          GenerateScene(Scaled(*ParseSyntheticShape(name_), settings_.scale),
                        settings_.seed, ThreadsFromFlags()),
          path, ThreadsFromFlags());
    }
    return " --input=" + Quoted(path);
  }

 private:
  std::string name_;
  const SuiteSettings& settings_;
  test::TemporaryDirectory folder_;
};

}  // namespace

void ProcessCases(Suite& suite) {
  const SuiteSettings& settings = suite.settings();
  SceneFile file("V744", settings);
  const auto adjust = [&](const std::string& flags, int num_iterations) {
    const std::string program =
        RequireProgram(settings.programs / "bundle_adjuster");
    return Adjust(program + file.InputFlag() + flags, num_iterations,
                  {settings.repeat_seconds});
  };
  suite.Case("process/V744/time", [&] {
    const Process ours = adjust("", 20);
    RequireSameCost(ours, adjust(" --mixed_precision_solves=false", 5));
    return Measurement{ours.seconds, Recorded("Ceres with CUDA", 41.4, 1.2),
                       "20 iterations from the text file, " + ours.backend};
  });
  suite.Case("process/V744/level1/host_memory", [&] {
    const Process ours = adjust(" --api=host", 1);
    const Process ceres = adjust(" --solver=ceres", 1);
    RequireSameCost(ours, ceres);
    return Measurement{ours.peak_bytes, Peer{"Ceres", ceres.peak_bytes, 1},
                       "the peak, 1 iteration, " + ours.backend,
                       Measurement::Unit::kBytes};
  });
}

void LauncherCases(Suite& suite) {
  constexpr int kNumIterations = 5;
  const SuiteSettings& settings = suite.settings();
  for (const std::string name : {"6x100x400", "40x6000x24000", "T257"}) {
    suite.Case("launcher/" + name, [&] {
      const std::string launcher =
          RequireProgram(settings.programs / "ceres_gpu_run");
      SceneFile file(name, settings);
      const std::string command =
          RequireProgram(settings.programs /
                         "bundle_adjuster_on_shared_ceres") +
          " --solver=ceres" + file.InputFlag();
      const Repeats repeats = {settings.repeat_seconds};
      const Process ours =
          Adjust(launcher + " " + command, kNumIterations, repeats);
      if (!std::regex_search(ours.last_line,
                             std::regex(" 1 solve: .* 0 by Ceres")))
        throw std::runtime_error("the solve was not taken over: " +
                                 ours.last_line);
      const Process ceres = Adjust(command, kNumIterations, repeats);
      RequireSameCost(ours, ceres);
      return Measurement{
          ours.seconds, Peer{"the program alone", ceres.seconds},
          Format("%d iterations, %s", kNumIterations, ours.last_line.c_str())};
    });
  }
}

}  // namespace ceres_gpu::examples
