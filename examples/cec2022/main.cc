// cec2022: the CEC 2022 test functions from the command line.

#include <algorithm>
#include <iostream>
#include <map>

#include "cec2022/commands.h"
#include "cec2022/suite_flags.h"
#include "common/command_line.h"
#include "common/solver_flags.h"

namespace ceres_gpu::examples {
namespace {

constexpr char kSynopsis[] = R"(Usage: cec2022 COMMAND [flags]

The 12 CEC 2022 bound-constrained test functions, on a GPU or the CPU.

  evaluate  print F at each point of the input
  solve     minimise from seeded starts with ceres_gpu::Solve
  generate  write seeded data files
  bench     print evaluations per second

  echo 1 2 | cec2022 evaluate --function 1 --dimension 2
  cec2022 solve --function 2 --linear_solver dense_schur

The data are seeded unless --data_dir or binary files are named.)";

struct Command {
  void (*run)();
  std::vector<FlagGroup> groups;
};

bool Takes(const Command& command, const FlagGroup& group) {
  return std::any_of(
      command.groups.begin(), command.groups.end(),
      [&](const FlagGroup& own) { return own.title == group.title; });
}

int Main(int argc, char** argv) {
  const FlagGroup suite = {"All commands",
                           {"function", "dimension", "seed", "precision"}};
  const FlagGroup data = {
      "Data for evaluate, solve and bench",
      {"definition", "data_dir", "matrix_file", "shift_file", "shuffle_file"}};
  const FlagGroup evaluate = {"evaluate", {"input"}};
  const FlagGroup solve = {"solve",
                           {"starts", "start_radius", "num_iterations",
                            "first_block_size", "full_report", "output"}};
  const FlagGroup generate = {"generate",
                              {"output_dir", "format", "overwrite"}};
  const FlagGroup bench = {"bench", {"population", "milliseconds"}};
  const Usage usage = {kSynopsis,
                       {suite, data, MachineFlags(), evaluate, solve,
                        LinearSolverFlags(), generate, bench},
                       /*takes_arguments=*/true};

  // Standard input is read through std::cin alone, which stdio would slow.
  std::ios::sync_with_stdio(false);
  SetFlagDefault("linear_solver", "dense_normal_cholesky");
  return RunProgram(argc, argv, usage, [&](const auto& arguments) {
    const std::string name = arguments.size() == 1 ? arguments[0] : "";
    const std::map<std::string, Command> commands = {
        {"evaluate", {RunEvaluate, {suite, data, MachineFlags(), evaluate}}},
        {"solve",
         {RunSolve, {suite, data, MachineFlags(), solve, LinearSolverFlags()}}},
        {"generate", {RunGenerate, {suite, generate}}},
        {"bench", {RunBench, {suite, data, MachineFlags(), bench}}}};
    Require(
        commands.count(name) > 0,
        "Name one command: evaluate, solve, generate or bench. See --help.");
    for (const FlagGroup& group : usage.groups) {
      if (!Takes(commands.at(name), group)) RefuseFlags(group.flags, name);
    }
    commands.at(name).run();
    return 0;
  });
}

}  // namespace
}  // namespace ceres_gpu::examples

int main(int argc, char** argv) {
  return ceres_gpu::examples::Main(argc, argv);
}
