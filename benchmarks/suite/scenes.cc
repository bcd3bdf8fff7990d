#include "suite/scenes.h"

#include <cmath>
#include <stdexcept>

#include "bundle_adjuster/bal_file.h"
#include "bundle_adjuster/colmap_file.h"
#include "bundle_adjuster/comparison.h"
#include "bundle_adjuster/flags.h"
#include "common/json.h"
#include "platform/format.h"
#include "suite/unlisted_shape.h"

namespace ceres_gpu::examples {
namespace {

using internal::Format;

// Bounds on a solve that does not get to the cost.
constexpr int kMaxIterations = 50;
constexpr double kMaxSeconds = 30;

SceneSpec FindSpec(const std::string& name) {
  const std::string dense = "dense_schur", sparse = "sparse_schur";
  const std::string jacobi = "iterative_schur";
  const std::string schur_jacobi = "iterative_schur/schur_jacobi";
  const std::vector<std::string> small = {dense, "eigen/" + dense, sparse,
                                          schur_jacobi};
  const std::vector<std::string> ring = {dense, jacobi, schur_jacobi};
  const std::vector<std::string> chain = {sparse, schur_jacobi};
  const std::map<std::string, SceneSpec> specs = {
      {"T21", {"bal/problem-21-11315-pre.txt.bz2", dense, small}},
      {"L49", {"bal/problem-49-7776-pre.txt.bz2", dense, small}},
      {"sceaux11", {"colmap/sceaux11_simple_radial_bin", dense, small}},
      {"video177",
       {"colmap/video177_simple_radial_bin",
        dense,
        {sparse, jacobi},
        Shape::kBal,
        5}},
      {"T257", {"T257", dense, ring}},
      {"T257_per_image", {"T257", dense, ring, Shape::kColmapPerImage}},
      {"T257_unlisted", {"T257", dense, ring, Shape::kBal, 20, 1, true}},
      {"V744", {"V744", dense, ring}},
      {"V744_shared", {"V744", dense, ring, Shape::kColmapShared}},
      {"V744_per_image", {"V744", dense, ring, Shape::kColmapPerImage}},
      {"V1778", {"V1778", dense}},
      {"L1723", {"L1723", sparse, chain}},
      {"C5000_shared", {"C5000", sparse, chain, Shape::kColmapShared}},
      {"F137", {"F13682", "auto", {}, Shape::kBal, 20, 0.01}},
      {"F1368", {"F13682", "auto", {}, Shape::kBal, 20, 0.1}},
      {"F4585", {"F13682", dense, {}, Shape::kBal, 20, 4585.0 / 13682}},
      {"F13682", {"F13682", "auto"}}};
  const auto found = specs.find(name);
  return found != specs.end() ? found->second : SceneSpec{name, dense, small};
}

class StopAtCost final : public ceres::IterationCallback {
 public:
  explicit StopAtCost(double reference_cost) : cost_(reference_cost) {}

  ceres::CallbackReturnType operator()(
      const ceres::IterationSummary& iteration) override {
    return HasReached(cost_, iteration) ? ceres::SOLVER_TERMINATE_SUCCESSFULLY
                                        : ceres::SOLVER_CONTINUE;
  }

 private:
  double cost_;
};

void CheckUsable(const Solver::Summary& summary) {
  if (!summary.IsSolutionUsable()) throw std::runtime_error(summary.message);
}

// The least cost is a sum over the observations' noise, less what the unknowns
// absorb. Outliers make its relative deviation about 5 / sqrt(observations).
void CheckAgainstNoise(const Solver::Summary& summary,
                       double num_redundant_unknowns) {
  const double freedom = summary.num_residuals -
                         summary.num_effective_parameters_reduced +
                         num_redundant_unknowns;
  const double expected = NoiseVariance() * freedom / 2;
  const double tolerance = 0.005 + 40 / std::sqrt(freedom);
  if (std::abs(summary.final_cost / expected - 1) <= tolerance) return;
  throw std::runtime_error(
      Format("the reference cost is %.6e, and the noise accounts for %.6e",
             summary.final_cost, expected));
}

}  // namespace

Adjustment::Run ParseSetting(const std::string& setting) {
  Adjustment::Run run = RunFromFlags();
  run.options.logging_type = ceres::SILENT;
  run.options.eta = ceres::Solver::Options().eta;
  std::string configuration;
  for (const std::string& word : Split(setting, '/')) {
    if (word.rfind("threads=", 0) == 0) {
      run.options.num_threads = std::stoi(Split(word, '=')[1]);
    } else if (word == "schur_jacobi") {
      run.options.preconditioner_type = ceres::SCHUR_JACOBI;
    } else if (word == "cpu") {
      configuration += "/eigen";
    } else if (word != "gpu") {
      configuration += "/" + word;
    }
  }
  return Configure(configuration.substr(1), run);
}

std::string TimedSolve::Describe() const {
  std::string text =
      Format("%d iterations, %d Jacobians, %s", num_iterations(),
             summary.num_jacobian_evaluations, BackendName(summary.backend));
  for (const std::string& part : {summary.reduced_solver, summary.precision})
    if (!part.empty()) text += ", " + part;
  return text;
}

Scene::Scene(SceneSpec spec, const SuiteSettings& settings, Scene** loaded)
    : spec_(std::move(spec)), settings_(settings), loaded_scene_(loaded) {}

std::optional<SyntheticShape> Scene::Synthetic() const {
  const std::optional<SyntheticShape> shape = ParseSyntheticShape(spec_.source);
  if (!shape) return std::nullopt;
  return Scaled(*shape, spec_.scale * settings_.scale);
}

std::int64_t Scene::NumObservations() {
  const std::optional<SyntheticShape> shape = Synthetic();
  return (shape ? shape->size : Load().reconstruction->size()).num_observations;
}

Scene::Loaded& Scene::Load() {
  if (loaded_) return *loaded_;
  const std::optional<SyntheticShape> shape = Synthetic();
  const std::filesystem::path path = settings_.data / spec_.source;
  if (!shape && !std::filesystem::exists(path))
    throw Skip{"--data has no " + spec_.source};
  if (*loaded_scene_ != nullptr) (*loaded_scene_)->loaded_.reset();
  *loaded_scene_ = this;

  auto loaded = std::make_unique<Loaded>();
  if (spec_.is_unlisted) {
    loaded->scene = GenerateScene(*shape, settings_.seed, ThreadsFromFlags());
    AddInUnlistedShape(&loaded->scene, &loaded->adjustment);
  } else {
    loaded->reconstruction =
        shape ? GenerateInShape(*shape, spec_.shape, settings_.seed)
        : std::filesystem::is_directory(path)
            ? MakeColmapReconstruction(ReadColmapModel(path))
            : InShape(ReadBalFile(path, ThreadsFromFlags()), spec_.shape);
    loaded->reconstruction->AddTo(&loaded->adjustment);
  }
  loaded->start = loaded->adjustment.Save();
  loaded_ = std::move(loaded);
  return *loaded_;
}

double Scene::ReferenceCost() {
  // Far below the 0.1% that is asked of the timed solves.
  constexpr double kConverged = 1e-6;
  if (reference_cost_) return *reference_cost_;
  Adjustment::Run run = ParseSetting("gpu/arrays/fp64/" + spec_.solver);
  run.options.max_num_iterations = spec_.num_iterations;
  run.options.function_tolerance = kConverged;
  const Solver::Summary summary =
      SolveFrom(Load().start, run, &Load().adjustment).summary;
  CheckUsable(summary);
  if (const std::optional<SyntheticShape> shape = Synthetic()) {
    CheckAgainstNoise(summary, spec_.is_unlisted ? kRedundantPerUnlistedPoint *
                                                       shape->size.num_points
                                                 : 0);
  }
  return reference_cost_.emplace(summary.final_cost);
}

Repeats Scene::Prepare(const std::string& setting) {
  constexpr int kMaxRuns = 51;
  const Adjustment::Run run = ParseSetting(setting);
  ReferenceCost();
  Load().adjustment.Prepare(run.api, ThreadsFromFlags());
  // Arrays on a GPU are so quick that loading a kernel would show.
  const bool loads_kernels =
      run.api == Api::kArrays &&
      run.options.dense_linear_algebra_library_type == ceres::CUDA;
  return {settings_.repeat_seconds, loads_kernels ? 2 : 1, kMaxRuns};
}

TimedSolve Scene::SolveOnce(const Adjustment::Run& run) {
  TimedSolve timed;
  static_cast<Adjustment::Result&>(timed) =
      SolveFrom(Load().start, run, &Load().adjustment);
  timed.has_reached =
      timed.summary.IsSolutionUsable() &&
      timed.summary.final_cost <= kWithinReference * ReferenceCost();
  return timed;
}

TimedSolve Scene::SolveToCost(const std::string& setting, double max_seconds) {
  StopAtCost stop(ReferenceCost());
  Adjustment::Run run = ParseSetting(setting);
  run.options.max_num_iterations = kMaxIterations;
  run.options.max_solver_time_in_seconds = max_seconds;
  run.options.callbacks = {&stop};
  return SolveOnce(run);
}

void Scene::CheckCost(const TimedSolve& solve) {
  // A real scene's reference has not quite converged.
  constexpr double kFarBelow = 0.98;
  CheckUsable(solve.summary);
  if (solve.has_reached &&
      solve.summary.final_cost >= kFarBelow * ReferenceCost())
    return;
  throw std::runtime_error(Format("the cost is %.6e and not %.6e after %s",
                                  solve.summary.final_cost, ReferenceCost(),
                                  solve.Describe().c_str()));
}

const TimedSolve& Scene::TryToCost(const std::string& setting,
                                   double max_seconds) {
  const auto found = to_cost_.find(setting);
  if (found != to_cost_.end() &&
      (found->second.has_reached || found->second.seconds >= max_seconds))
    return found->second;
  return to_cost_[setting] = MedianRun(Prepare(setting), [&] {
           return SolveToCost(setting, max_seconds);
         });
}

TimedSolve Scene::ToCost(const std::string& setting) {
  const TimedSolve& solve = TryToCost(setting, kMaxSeconds);
  CheckUsable(solve.summary);
  if (solve.has_reached || !ParseSetting(setting).use_stock_ceres)
    CheckCost(solve);
  return solve;
}

std::pair<TimedSolve, TimedSolve> Scene::ToCostInTurns(
    const std::string& first, const std::string& second) {
  struct Turn {
    std::pair<TimedSolve, TimedSolve> solves;
    // Of the first, for each of the second.
    double seconds;
  };
  const Turn median = MedianRun(Prepare(first), [&] {
    const std::pair solves{SolveToCost(first, kMaxSeconds),
                           SolveToCost(second, kMaxSeconds)};
    return Turn{solves, solves.first.seconds / solves.second.seconds};
  });
  CheckCost(median.solves.first);
  CheckCost(median.solves.second);
  return median.solves;
}

TimedSolve Scene::Whole(const std::string& setting) {
  if (whole_.count(setting) == 0) {
    Adjustment::Run run = ParseSetting(setting);
    run.options.max_num_iterations = spec_.num_iterations;
    whole_[setting] =
        MedianRun(Prepare(setting), [&] { return SolveOnce(run); });
  }
  CheckCost(whole_[setting]);
  return whole_[setting];
}

TimedSolve Scene::Fastest(const std::string& setting,
                          const std::vector<std::string>& solvers) {
  if (fastest_.count(setting) != 0) return fastest_[setting];
  std::optional<TimedSolve> best;
  double spent = 0;
  std::size_t tried = 0;
  for (; tried < solvers.size() && spent < settings_.search_seconds; ++tried) {
    const TimedSolve& solve =
        TryToCost(setting + "/" + solvers[tried],
                  best && best->has_reached ? best->seconds : kMaxSeconds);
    spent += solve.seconds;
    if (best && (!solve.has_reached ||
                 (best->has_reached && best->seconds <= solve.seconds)))
      continue;
    best = solve;
    best->chosen = solvers[tried];
  }
  CheckUsable(best->summary);
  if (best->has_reached) CheckCost(*best);
  best->chosen += Format(", the fastest of %zu", tried);
  return fastest_[setting] = *best;
}

Scene& Scenes::operator[](const std::string& name) {
  return scenes_.try_emplace(name, FindSpec(name), settings_, &loaded_)
      .first->second;
}

}  // namespace ceres_gpu::examples
