// Measures this machine's devices, ranks them among others, and says which
// options suit it. See docs/device_bench.md.

#include <stdexcept>

#include "common/command_line.h"
#include "device_bench/commands.h"

namespace {

namespace bench = ceres_gpu::device_bench;
namespace examples = ceres_gpu::examples;

constexpr char kSynopsis[] =
    "Measures the CPU and every GPU, and advises on the solver's options.\n\n"
    "  device_bench run --output FILE.json [--max_seconds N]\n"
    "  device_bench report [FILE.json...] [--html OUT.html] [--csv OUT.csv]";

int Dispatch(const std::vector<std::string>& arguments) {
  const std::string command = arguments.empty() ? "" : arguments[0];
  if (command == "run") {
    examples::RefuseFlags(bench::ReportFlags().flags, command);
    if (arguments.size() > 1) {
      throw std::invalid_argument("unexpected argument '" + arguments[1] +
                                  "'; name the file with --output");
    }
    bench::RunCommand();
  } else if (command == "report") {
    examples::RefuseFlags(bench::RunFlags().flags, command);
    bench::ReportCommand({arguments.begin() + 1, arguments.end()});
  } else {
    throw std::invalid_argument(
        "the command must be 'run' or 'report'; see --help");
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return examples::RunProgram(
      argc, argv,
      {kSynopsis,
       {bench::RunFlags(), bench::ReportFlags(), {"Both", {"reference"}}},
       /*takes_arguments=*/true},
      Dispatch);
}
