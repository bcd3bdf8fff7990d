// cec2022 solve: local minimisation from seeded starts, through the adapter.

#include <algorithm>
#include <cstdio>
#include <set>
#include <utility>

#include "cec2022/commands.h"
#include "cec2022/suite_flags.h"
#include "ceres_gpu/cec2022_cost_function.h"
#include "ceres_gpu/solver.h"
#include "common/output_files.h"
#include "common/progress.h"
#include "common/solver_flags.h"
#include "gflags/gflags.h"
#include "platform/format.h"
#include "platform/text_fields.h"

DEFINE_int32(starts, 30, "The number of starting points for each function.");
DEFINE_double(start_radius, 0,
              "Start within this distance of the optimum in each coordinate. "
              "0 starts anywhere in the box.");
DEFINE_int32(num_iterations, 200, "The most iterations from one start.");
DEFINE_int32(
    first_block_size, 0,
    "The size of the block that a Schur solver eliminates, up to 32. 0 takes "
    "min(D / 2, 32).");
DEFINE_bool(full_report, false, "Print the report of each best solve.");
DEFINE_string(output, "",
              "Where to write each function's best point, as a line that "
              "evaluate reads.");

namespace ceres_gpu::examples {
namespace {

// The competition counts an error below 1e-8 as solved, which Ceres's default
// tolerances can stop short of.
constexpr double kTolerance = 1e-12;

Solver::Options OptionsFromFlags() {
  RequireAtLeast("starts", FLAGS_starts, 1);
  RequireAtLeast("num_iterations", FLAGS_num_iterations, 0);
  Require(FLAGS_first_block_size <= cec2022::kLargestEliminatedBlock,
          internal::Format("--first_block_size must be at most %d, the largest "
                           "block that is eliminated.",
                           cec2022::kLargestEliminatedBlock));
  Require(FLAGS_start_radius >= 0, "--start_radius must be at least 0.");
  Require(!UsesFloat() || UsesBinaryFiles(),
          "solve computes in double; --precision=float only gives the type of "
          "binary files.");
  Solver::Options options;
  ApplySolverFlags(&options);
  SetLibrary(LibraryFromFlags(), &options);
  options.max_num_iterations = FLAGS_num_iterations;
  options.function_tolerance = kTolerance;
  options.parameter_tolerance = kTolerance;
  options.logging_type = ceres::SILENT;
  std::string error;
  Require(options.IsValid(&error), error);
  return options;
}

struct Outcome {
  // One for each start, the lowest error first.
  std::vector<Solver::Summary> summaries;
  // A line of text.
  std::string best_point;
};

// After Ctrl-C, the start that is under way is the last.
Outcome SolveFromEachStart(int function, Solver::Options options) {
  const cec2022::Instance instance = InstanceFromFlags(function);
  const bool split = ceres::IsSchurType(options.linear_solver_type);
  Require(split || FLAGS_first_block_size == 0,
          "--first_block_size needs a Schur solver.");
  std::string error;
  const auto cost_function = cec2022::CreateCostFunction(
      instance, {split, FLAGS_first_block_size}, &error);
  Require(cost_function != nullptr, error);
  ceres::Problem::Options borrowing;
  borrowing.cost_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;

  std::vector<double> starts = RandomPoints(FLAGS_starts);
  std::vector<Solver::Summary> summaries;
  Progress progress("Solving F" + std::to_string(function));
  for (std::size_t at = 0; at < starts.size(); at += instance.dimension) {
    if (at > 0 && InterruptGuard::Interrupted()) break;
    progress.SetDetail(internal::Format("start %zu of %d", summaries.size() + 1,
                                        FLAGS_starts));
    double* x = &starts[at];
    for (int i = 0; FLAGS_start_radius > 0 && i < instance.dimension; ++i) {
      x[i] = std::clamp(
          instance.shifts[i] + FLAGS_start_radius * x[i] / cec2022::kBound,
          -cec2022::kBound, cec2022::kBound);
    }
    ceres::Problem problem(borrowing);
    cec2022::AddBoundedResidualBlock(cost_function.get(), x, &problem);
    if (split) {
      options.linear_solver_ordering =
          cec2022::EliminateFirstBlock(*cost_function, x);
    }
    Solver::Summary& summary = summaries.emplace_back();
    Solve(options, &problem, &summary);
    if (summary.IsSolutionUsable()) continue;
    // A solve that broke down on the way counts with the error it had reached.
    Require(!summary.iterations.empty(), summary.message);
    std::fprintf(stderr, "F%d, start %zu: %s\n", function, summaries.size(),
                 summary.message.c_str());
  }

  // A solve that broke down has put x back, so its point is the last choice.
  const auto best =
      std::min_element(summaries.begin(), summaries.end(),
                       [](const auto& a, const auto& b) {
                         return std::pair(!a.IsSolutionUsable(), a.final_cost) <
                                std::pair(!b.IsSolutionUsable(), b.final_cost);
                       }) -
      summaries.begin();
  std::string point;
  for (int i = 0; i < instance.dimension; ++i)
    internal::AppendNumber(starts[best * instance.dimension + i], ' ', point);
  std::stable_sort(
      summaries.begin(), summaries.end(),
      [](const auto& a, const auto& b) { return a.final_cost < b.final_cost; });
  return {std::move(summaries),
          point + "# F" + std::to_string(function) + '\n'};
}

struct Phase {
  const char* name;
  double Solver::Summary::*seconds;
};

std::vector<Phase> PhasesOf(const Solver::Options& options) {
  using S = Solver::Summary;
  std::vector<Phase> phases = {
      {"residuals", &S::residual_evaluation_time_in_seconds},
      {"Jacobians", &S::jacobian_evaluation_time_in_seconds},
      {"linear solver", &S::linear_solver_time_in_seconds}};
  if (ceres::IsSchurType(options.linear_solver_type)) {
    phases.insert(phases.end(),
                  {{"Schur eliminate", &S::schur_eliminate_time_in_seconds},
                   {"reduced solve", &S::reduced_solve_time_in_seconds},
                   {"backsubstitute", &S::backsubstitute_time_in_seconds}});
  }
  phases.push_back({"total time", &S::total_time_in_seconds});
  return phases;
}

int Width(const Phase& phase) {
  return static_cast<int>(std::char_traits<char>::length(phase.name));
}

void PrintHeader(const std::vector<Phase>& phases) {
  std::printf(
      "Errors F - F* from %d starts at D = %d. Iterations and "
      "milliseconds are means.\n%-8s%11s%11s%11s%12s",
      FLAGS_starts, FLAGS_dimension, "function", "best", "median", "worst",
      "iterations");
  for (const Phase& phase : phases) std::printf("  %s", phase.name);
  std::printf("\n");
}

void PrintRow(int function, const std::vector<Solver::Summary>& summaries,
              const std::vector<Phase>& phases) {
  const std::size_t count = summaries.size();
  const auto mean = [&](const auto& value_of) {
    double sum = 0;
    for (const Solver::Summary& summary : summaries) sum += value_of(summary);
    return sum / static_cast<double>(count);
  };
  std::printf(
      "F%-7d%11.3e%11.3e%11.3e%12.1f", function, summaries.front().final_cost,
      (summaries[(count - 1) / 2].final_cost +
       summaries[count / 2].final_cost) /
          2,
      summaries.back().final_cost, mean([](const Solver::Summary& summary) {
        return summary.iterations.empty() ? 0
                                          : summary.iterations.back().iteration;
      }));
  for (const Phase& phase : phases) {
    std::printf("  %*.3f", Width(phase),
                1e3 * mean([&](const auto& s) { return s.*phase.seconds; }));
  }
  std::printf("\n");
  std::fflush(stdout);
}

}  // namespace

void RunSolve() {
  const std::vector<int> functions = FunctionsFromFlags();
  Solver::Options options = OptionsFromFlags();
  CheckWritable(FLAGS_output);
  for (const int function : functions) {
    const cec2022::DataFiles files = DataFilesFromFlags(function);
    for (const std::string& path : {files.matrix, files.shift, files.shuffle})
      Require(!Overwrites(FLAGS_output, path),
              "--output would replace the data in " + path + ".");
  }
  InterruptGuard interrupt;
  options.callbacks.push_back(&interrupt);
  const std::vector<Phase> phases = PhasesOf(options);
  std::set<std::string> places;
  std::string reports;
  std::string best_points;
  for (const int function : functions) {
    const auto [summaries, best_point] = SolveFromEachStart(function, options);
    best_points += best_point;
    if (places.empty()) PrintHeader(phases);
    PrintRow(function, summaries, phases);
    for (const Solver::Summary& summary : summaries) {
      places.insert(summary.device + (summary.fallback_reason.empty()
                                          ? ""
                                          : ": " + summary.fallback_reason));
    }
    if (FLAGS_full_report) {
      reports += "\nF" + std::to_string(function) + summaries[0].FullReport();
    }
    if (InterruptGuard::Interrupted()) {
      std::fprintf(stderr, "cec2022: interrupted in start %zu of F%d\n",
                   summaries.size(), function);
      break;
    }
  }
  if (!FLAGS_output.empty()) WriteFileAtomically(FLAGS_output, best_points);
  for (const std::string& place : places) {
    std::printf("Solved on %s\n", place.c_str());
  }
  std::fputs(reports.c_str(), stdout);
}

}  // namespace ceres_gpu::examples
