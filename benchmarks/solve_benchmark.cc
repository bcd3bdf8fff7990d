// Times whole solves of several scenes in several configurations, in one
// process with the GPU already started.

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <stdexcept>

#include "bundle_adjuster/bal_file.h"
#include "bundle_adjuster/colmap_file.h"
#include "bundle_adjuster/comparison.h"
#include "bundle_adjuster/flags.h"
#include "common/json.h"
#include "common/output_files.h"
#include "gflags/gflags.h"
#include "nlohmann/json.hpp"
#include "solve_timing.h"

DEFINE_string(
    configurations, "ceres,host,device,arrays",
    "A list with commas. Each is words joined by '/' that override the flags "
    "below: ceres (stock), host, device or arrays; eigen, lapack or cuda; fp64 "
    "or mixed; a linear solver. The first one's final cost is the reference.");
DEFINE_string(shapes, "bal",
              "A list with commas of the block shapes for BAL scenes: bal, "
              "quaternion, colmap_shared (one camera) and colmap_per_image.");
DEFINE_double(reference_cost, 0, "The reference cost, if it is known.");
DEFINE_int32(repeats, 3, "How often to solve; the median time counts.");
DEFINE_double(repeat_seconds, 2, "Stop repeating a solve after this long.");
DEFINE_bool(time_to_cost, true,
            "Also time a solve with only the iterations that it needs to come "
            "within 0.1% of the reference cost.");
DEFINE_bool(robustify, false, "Give every observation a Huber loss.");
DEFINE_int32(random_seed, 38401, "Seeds the generated scenes.");
DEFINE_string(report_json, "",
              "Where to write every run's report, iterations included.");

namespace ceres_gpu::examples {
namespace {

Shape ParseShape(const std::string& name) {
  return ParseChoice<Shape>("shapes", name,
                            {{"bal", Shape::kBal},
                             {"quaternion", Shape::kQuaternion},
                             {"colmap_shared", Shape::kColmapShared},
                             {"colmap_per_image", Shape::kColmapPerImage}});
}

std::unique_ptr<Reconstruction> Load(const std::string& source, Shape shape) {
  const std::optional<SyntheticShape> synthetic = ParseSyntheticShape(source);
  return synthetic ? GenerateInShape(*synthetic, shape, FLAGS_random_seed)
                   : InShape(ReadBalFile(source, ThreadsFromFlags()), shape);
}

Adjustment::Result MedianSolve(const Adjustment::Run& run,
                               const std::vector<double>& start,
                               Adjustment* adjustment) {
  return MedianRun({FLAGS_repeat_seconds, 1, FLAGS_repeats},
                   [&] { return SolveFrom(start, run, adjustment); });
}

std::optional<int> IterationsToReach(double reference_cost,
                                     const Solver::Summary& summary) {
  for (const ceres::IterationSummary& iteration : summary.iterations) {
    if (HasReached(reference_cost, iteration)) return iteration.iteration;
  }
  return std::nullopt;
}

class Benchmark {
 public:
  Benchmark() {
    const Adjustment::Run base = RunFromFlags();
    for (const std::string& name : Split(FLAGS_configurations, ',')) {
      const Adjustment::Run& run =
          runs_.emplace_back(name, Configure(name, base)).second;
      if (run.options.dense_linear_algebra_library_type == ceres::CUDA)
        WarmUpDevice(run.options.device);
      name_width_ = std::max(name_width_, static_cast<int>(name.size()));
    }
  }

  void Run(const std::string& title, Reconstruction* reconstruction) {
    std::printf("\n%s: %s\n%s %4s %8s  %s\n", title.c_str(),
                reconstruction->size().ToString().c_str(),
                TableHeading(name_width_).c_str(), "to", "0.1%",
                "reduced solve: low-precision factors/refinements/FP64 again");
    Adjustment adjustment(FLAGS_robustify);
    reconstruction->AddTo(&adjustment);
    const std::vector<double> start = adjustment.Save();
    double reference_cost = FLAGS_reference_cost;
    for (auto [name, run] : runs_) {
      adjustment.Prepare(run.api, run.options.num_threads);
      const Adjustment::Result result = MedianSolve(run, start, &adjustment);
      const Solver::Summary& summary = result.summary;
      all_succeeded_ &= summary.IsSolutionUsable();
      if (reference_cost <= 0) reference_cost = summary.final_cost;
      Json& entry =
          report_.emplace_back(Json{{"scene", title},
                                    {"configuration", name},
                                    {"solve_seconds", result.seconds}});
      std::printf("%s", TableRow(name_width_, name, result).c_str());

      const std::optional<int> needed =
          IterationsToReach(reference_cost, summary);
      if (needed && FLAGS_time_to_cost) {
        run.options.max_num_iterations = *needed;
        const double seconds = MedianSolve(run, start, &adjustment).seconds;
        std::printf(" %4d %8.2f", *needed, 1e3 * seconds);
        entry["iterations_to_cost"] = *needed;
        entry["seconds_to_cost"] = seconds;
      } else {
        std::printf(" %4s %8s", "-", needed ? "-" : "never");
      }
      if (!summary.reduced_solver.empty()) {
        std::printf("  %s, %s: %d/%d/%d", summary.reduced_solver.c_str(),
                    summary.precision.c_str(),
                    summary.num_low_precision_factorizations,
                    summary.num_refinement_iterations,
                    summary.num_fp64_refactorizations);
      }
      std::printf("\n%s", Remark(summary).c_str());
      std::fflush(stdout);
      entry.update(ToJson(summary));
    }
  }

  const Json& report() const { return report_; }
  bool all_succeeded() const { return all_succeeded_; }

 private:
  std::vector<std::pair<std::string, Adjustment::Run>> runs_;
  int name_width_ = 0;
  Json report_ = Json::array();
  bool all_succeeded_ = true;
};

int Main(const std::vector<std::string>& scenes) {
  if (scenes.empty()) throw std::invalid_argument("name a scene; see --help");
  CheckWritable(FLAGS_report_json);
  const std::vector<std::string> shapes = Split(FLAGS_shapes, ',');
  for (const std::string& shape : shapes) ParseShape(shape);
  Benchmark benchmark;
  std::printf("%d threads. Milliseconds; from resid. to backsub, per call.\n",
              ThreadsFromFlags());
  for (const std::string& source : scenes) {
    if (std::filesystem::is_directory(source)) {
      benchmark.Run(source,
                    MakeColmapReconstruction(ReadColmapModel(source)).get());
      continue;
    }
    for (const std::string& shape : shapes)
      benchmark.Run(source + " " + shape,
                    Load(source, ParseShape(shape)).get());
  }
  if (!FLAGS_report_json.empty())
    WriteJson(FLAGS_report_json, benchmark.report());
  return benchmark.all_succeeded() ? 0 : 1;
}

}  // namespace
}  // namespace ceres_gpu::examples

int main(int argc, char** argv) {
  namespace examples = ceres_gpu::examples;
  examples::Usage usage = {
      "Times solves. A scene is a BAL file, a COLMAP folder, or a name that\n"
      "bundle_adjuster --synthetic takes.\n\n"
      "  solve_benchmark T257 V744 "
      "--configurations=arrays/cuda/fp64,host/cuda/mixed",
      {{"Benchmark",
        {"configurations", "shapes", "reference_cost", "repeats",
         "repeat_seconds", "time_to_cost", "robustify", "random_seed",
         "report_json"}}},
      /*takes_arguments=*/true};
  for (const auto& group : examples::SolveFlags())
    usage.groups.push_back(group);
  examples::SetFlagDefault("num_iterations", "20");
  return examples::RunProgram(argc, argv, usage, examples::Main);
}
