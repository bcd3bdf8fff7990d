// bundle_adjuster: refines the cameras and points of a BAL file, a COLMAP model
// or a generated scene. See docs/bundle_adjuster.md.

#include <sys/resource.h>

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <future>
#include <optional>
#include <stdexcept>

#include "bundle_adjuster/bal_file.h"
#include "bundle_adjuster/colmap_file.h"
#include "bundle_adjuster/comparison.h"
#include "bundle_adjuster/flags.h"
#include "bundle_adjuster/ply_file.h"
#include "bundle_adjuster/reconstruction.h"
#include "bundle_adjuster/synthetic_scene.h"
#include "common/json.h"
#include "common/output_files.h"
#include "common/progress.h"
#include "gflags/gflags.h"
#include "nlohmann/json.hpp"
#include "platform/format.h"
#include "platform/stopwatch.h"

DEFINE_string(input, "",
              "A BAL text file (plain, .gz or .bz2), or the folder of a COLMAP "
              "model (text or binary).");
DEFINE_string(synthetic, "",
              "Generate the problem instead: T257, V744, V1778, L1723, C5000, "
              "F13682, or CAMERASxPOINTSxOBSERVATIONS such as 50x10000x40000.");
DEFINE_string(output, "",
              "Where to write the solution, in the input's format and frame.");
DEFINE_string(report_json, "", "Where to write the report as JSON.");
DEFINE_string(initial_ply, "", "Where to write the input as a point cloud.");
DEFINE_string(final_ply, "",
              "Where to write the solution as a point cloud; a BAL scene's is "
              "normalised.");
DEFINE_bool(compare, false,
            "Solve with stock Ceres and every back end that this machine has, "
            "and print one table.");

DEFINE_bool(robustify, false, "Give every observation a Huber loss.");
DEFINE_bool(use_quaternions, false, "Hold BAL rotations as quaternions.");
DEFINE_bool(use_manifolds, false, "Keep those quaternions at unit length.");
DEFINE_double(rotation_sigma, 0,
              "Gaussian noise for the rotations of a BAL scene.");
DEFINE_double(translation_sigma, 0,
              "Gaussian noise for its translations, after normalisation.");
DEFINE_double(point_sigma, 0,
              "Gaussian noise for its points, after normalisation.");
DEFINE_int32(random_seed, 38401, "Seeds that noise, and --synthetic.");

namespace ceres_gpu::examples {
namespace {

namespace fs = std::filesystem;

Usage ProgramUsage() {
  Usage usage = {
      "Refines the cameras and points of a reconstruction.\n\n"
      "  bundle_adjuster --input FILE|FOLDER [--output FILE|FOLDER] [flags]\n"
      "  bundle_adjuster --synthetic T257 --compare",
      {{"Input and output",
        {"input", "synthetic", "output", "report_json", "initial_ply",
         "final_ply", "compare"}},
       {"Problem",
        {"robustify", "use_quaternions", "use_manifolds", "rotation_sigma",
         "translation_sigma", "point_sigma", "random_seed"}}}};
  for (const FlagGroup& group : SolveFlags()) usage.groups.push_back(group);
  return usage;
}

void CheckFlags() {
  if (FLAGS_input.empty() == FLAGS_synthetic.empty())
    throw std::invalid_argument(
        "give either --input or --synthetic; see --help");
  if (!FLAGS_synthetic.empty() && !ParseSyntheticShape(FLAGS_synthetic))
    ThrowBadFlag("synthetic", FLAGS_synthetic);
  if (FLAGS_use_manifolds && !FLAGS_use_quaternions)
    throw std::invalid_argument("--use_manifolds needs --use_quaternions");
  for (const double sigma :
       {FLAGS_rotation_sigma, FLAGS_translation_sigma, FLAGS_point_sigma}) {
    if (!std::isfinite(sigma) || sigma < 0)
      throw std::invalid_argument("a sigma must be finite and not negative");
  }
  if (FLAGS_compare)
    RefuseFlags({"output", "final_ply", "solver"}, "--compare");
  if (fs::is_directory(FLAGS_input)) {
    RefuseFlags({"use_quaternions", "use_manifolds", "rotation_sigma",
                 "translation_sigma", "point_sigma"},
                "a COLMAP model");
  } else if (const fs::path input = FLAGS_input; input.stem() == "images" ||
                                                 input.stem() == "points3D" ||
                                                 input.stem() == "cameras") {
    if (fs::exists(fs::path(input)
                       .replace_filename("points3D")
                       .replace_extension(input.extension())))
      throw std::invalid_argument(
          FLAGS_input + " is part of a COLMAP model; give --input its folder");
  }
}

// Only --output may replace the input, and no output another.
void CheckPaths() {
  std::vector<std::string> taken = {FLAGS_input, FLAGS_output};
  for (const std::string& path :
       {FLAGS_report_json, FLAGS_initial_ply, FLAGS_final_ply}) {
    CheckWritable(path);
    for (const std::string& other : taken) {
      if (Overwrites(path, other))
        throw std::invalid_argument(path + " is named by two flags");
    }
    taken.push_back(path);
  }
}

// Whether a GPU is likely to earn the time that starting it takes.
bool InputLooksLarge() {
  constexpr std::int64_t kLargeObservations = 100'000;
  constexpr std::uintmax_t kLargeBytes = 2'000'000;
  if (const auto shape = ParseSyntheticShape(FLAGS_synthetic))
    return shape->size.num_observations >= kLargeObservations;
  std::error_code error;
  const std::uintmax_t bytes = fs::file_size(FLAGS_input, error);
  return error ? fs::is_directory(FLAGS_input, error) : bytes >= kLargeBytes;
}

// Returns `run` with its library, whose GPU is started if it will be needed.
Adjustment::Run StartBackEnd(Library library, Adjustment::Run run) {
  SetLibrary(library, &run);
  if (run.options.dense_linear_algebra_library_type == ceres::CUDA &&
      (FLAGS_compare || InputLooksLarge()))
    WarmUpDevice(run.options.device);  // If it fails, Solve says why.
  return run;
}

std::unique_ptr<Reconstruction> Load(const std::string& source,
                                     int num_threads) {
  Progress progress("Loading " + source);
  if (fs::is_directory(FLAGS_input))
    return MakeColmapReconstruction(ReadColmapModel(FLAGS_input));
  const auto seed = static_cast<std::uint32_t>(FLAGS_random_seed);
  const auto shape = ParseSyntheticShape(FLAGS_synthetic);
  const auto show_percentage = [&](int percentage) {
    progress.SetDetail(std::to_string(percentage) + "%");
  };
  return MakeBalReconstruction(
      shape ? GenerateScene(*shape, seed, num_threads)
            : ReadBalFile(FLAGS_input, num_threads, show_percentage),
      {FLAGS_use_quaternions,
       FLAGS_use_manifolds,
       {FLAGS_rotation_sigma, FLAGS_translation_sigma, FLAGS_point_sigma, seed},
       num_threads});
}

// Stock Ceres; then for each library the drop-in interface, and the fastest one
// in both precisions. Flags that are given narrow this down.
std::vector<std::string> ConfigurationsToCompare(const Adjustment::Run& run) {
  const Library asked = LibraryFromFlags();
  std::vector<std::string> libraries;
  const bool takes_any =
      asked == Library::kAuto ||
      (asked != Library::kCuda && !FlagIsGiven("dense_linear_algebra_library"));
  if (takes_any || asked == Library::kEigen) libraries.push_back("eigen");
  if (takes_any || asked == Library::kLapack) libraries.push_back("lapack");
  if (run.options.dense_linear_algebra_library_type == ceres::CUDA)
    libraries.push_back("cuda");
  std::vector<std::string> precisions = {"fp64", "mixed"};
  if (!run.options.automatic_precision)
    precisions = {precisions[run.options.use_mixed_precision_solves]};

  std::vector<std::string> configurations = {
      LibraryOfStockCeres() == Library::kLapack ? "ceres/lapack/fp64"
                                                : "ceres/eigen/fp64"};
  for (const std::string& library : libraries)
    if (!FlagIsGiven("api"))
      configurations.push_back("host/" + library + "/" + precisions[0]);
  for (const std::string& library : libraries) {
    for (const std::string& precision : precisions)
      configurations.push_back(ApiName(run.api) + ("/" + library) + "/" +
                               precision);
  }
  return configurations;
}

// For a solve that prints no iterations of its own.
class SolveProgress final : public ceres::IterationCallback {
 public:
  explicit SolveProgress(const std::string& name) : progress_(name) {}

  ceres::CallbackReturnType operator()(
      const ceres::IterationSummary& summary) override {
    progress_.SetDetail(internal::Format("cost %e after iteration %d",
                                         summary.cost, summary.iteration));
    return ceres::SOLVER_CONTINUE;
  }

 private:
  Progress progress_;
};

// Returns whether every solve succeeded.
bool Compare(const Adjustment::Run& base, Adjustment* adjustment,
             Json* report) {
  constexpr int kNameWidth = 19;
  std::printf("\nMilliseconds; from resid. to backsub, per call.\n%s %7s\n",
              TableHeading(kNameWidth).c_str(), "speed");
  const std::vector<double> start = adjustment->Save();
  double stock_seconds = 0;
  bool all_succeeded = true;
  for (const std::string& configuration : ConfigurationsToCompare(base)) {
    Adjustment::Run run = Configure(configuration, base);
    SolveProgress progress(configuration);
    run.options.callbacks.push_back(&progress);
    SetOrderings(*adjustment, &run);
    adjustment->Restore(start);
    const Adjustment::Result result = adjustment->Solve(run);
    if (InterruptGuard::Interrupted()) break;
    if (run.use_stock_ceres) stock_seconds = result.seconds;
    std::printf("%s %6.1fx\n%s",
                TableRow(kNameWidth, configuration, result).c_str(),
                stock_seconds / result.seconds, Remark(result.summary).c_str());
    std::fflush(stdout);
    Json& entry =
        (*report)["runs"].emplace_back(Json{{"configuration", configuration}});
    entry.update(ToJson(result.summary));
    all_succeeded &= result.summary.IsSolutionUsable();
  }
  if (!all_succeeded) std::fprintf(stderr, "bundle_adjuster: a solve failed\n");
  return all_succeeded;
}

bool SolveOnce(Adjustment::Run run, Adjustment* adjustment, Json* report) {
  run.options.minimizer_progress_to_stdout = true;
  const Solver::Summary summary = adjustment->Solve(run).summary;
  std::puts((run.use_stock_ceres ? summary.ceres::Solver::Summary::FullReport()
                                 : summary.FullReport())
                .c_str());
  (*report)["api"] = ApiName(run.api);
  report->update(ToJson(summary));
  if (!summary.IsSolutionUsable())
    std::fprintf(stderr, "bundle_adjuster: the solve failed: %s\n",
                 summary.message.c_str());
  return summary.IsSolutionUsable();
}

std::int64_t PeakHostMemoryBytes() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{usage.ru_maxrss} * 1024;
}

int Main(const std::vector<std::string>&) {
  const internal::Stopwatch stopwatch;
  // Progress shows through a pipe too.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  CheckFlags();
  CheckPaths();
  const Adjustment::Run flags_run = RunFromFlags();
  const int num_threads = flags_run.options.num_threads;
  std::future<Adjustment::Run> started = std::async(
      std::launch::async, StartBackEnd, LibraryFromFlags(), flags_run);

  const std::string& source =
      FLAGS_input.empty() ? FLAGS_synthetic : FLAGS_input;
  const std::unique_ptr<Reconstruction> reconstruction =
      Load(source, num_threads);
  const SceneSize size = reconstruction->size();
  std::printf("%s: %s, loaded after %.3f s\n", source.c_str(),
              size.ToString().c_str(), stopwatch.Seconds());
  Json report = {{"input", source},
                 {"num_cameras", size.num_cameras},
                 {"num_points", size.num_points},
                 {"num_observations", size.num_observations},
                 {"load_time_in_seconds", stopwatch.Seconds()}};
  if (!FLAGS_output.empty()) reconstruction->CheckWritable(FLAGS_output);
  std::optional<Progress> progress(std::in_place, "Building the problem");
  if (!FLAGS_initial_ply.empty())
    WritePlyFile(reconstruction->Cloud(), FLAGS_initial_ply, num_threads);

  Adjustment adjustment(FLAGS_robustify);
  const std::string remark = reconstruction->AddTo(&adjustment);
  if (!remark.empty()) std::puts(remark.c_str());
  adjustment.Prepare(flags_run.api, num_threads);
  Adjustment::Run run = started.get();
  if (!FLAGS_compare) SetOrderings(adjustment, &run);
  progress.reset();
  std::printf("Ready to solve after %.3f s\n", stopwatch.Seconds());

  InterruptGuard interrupt;
  run.options.callbacks.push_back(&interrupt);
  const bool succeeded = FLAGS_compare ? Compare(run, &adjustment, &report)
                                       : SolveOnce(run, &adjustment, &report);
  if (InterruptGuard::Interrupted())
    std::fprintf(stderr, "bundle_adjuster: interrupted%s\n",
                 FLAGS_output.empty() ? "" : "; writing the best point so far");
  if (succeeded) {
    progress.emplace("Writing the solution");
    reconstruction->Update();
    if (!FLAGS_final_ply.empty())
      WritePlyFile(reconstruction->Cloud(), FLAGS_final_ply, num_threads);
    if (!FLAGS_output.empty()) reconstruction->Write(FLAGS_output);
  }
  report["peak_host_memory_bytes"] = PeakHostMemoryBytes();
  if (!FLAGS_report_json.empty()) WriteJson(FLAGS_report_json, report);
  return succeeded ? 0 : 1;
}

}  // namespace
}  // namespace ceres_gpu::examples

int main(int argc, char** argv) {
  namespace examples = ceres_gpu::examples;
  return examples::RunProgram(argc, argv, examples::ProgramUsage(),
                              examples::Main);
}
