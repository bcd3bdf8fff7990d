#include "device_bench/scene_tasks.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "bundle_adjuster/bal_error.h"
#include "bundle_adjuster/synthetic_scene.h"
#include "ceres_gpu/array_problem.h"
#include "ceres_gpu/solver.h"
#include "device_bench/catalog.h"
#include "device_bench/checks.h"
#include "device_bench/tasks.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::device_bench {
namespace {

using examples::BalScene;
using Error = examples::BalAngleAxisError;

// About the proportions of the Trafalgar problems of "Bundle Adjustment in the
// Large", and the steps in which such a scene converges.
constexpr std::int64_t kPointsPerCamera = 250;
constexpr std::int64_t kObservationsPerCamera = 875;
constexpr int kSteps = 3;

BalScene MakeScene(std::int64_t cameras) {
  const std::string shape = std::to_string(cameras) + "x" +
                            std::to_string(kPointsPerCamera * cameras) + "x" +
                            std::to_string(kObservationsPerCamera * cameras);
  return examples::GenerateScene(examples::ParseSyntheticShape(shape).value(),
                                 /*seed=*/1, internal::HardwareThreads());
}

// Half the sum of squares, without the solver's help.
double Cost(const BalScene& scene) {
  constexpr std::int64_t kGrain = 8192;
  std::vector<double> parts(
      internal::CeilDiv(scene.num_observations(), kGrain));
  internal::ParallelForRanges(
      internal::HardwareThreads(), scene.num_observations(), kGrain,
      [&](std::int64_t begin, std::int64_t end) {
        double sum = 0;
        for (std::int64_t i = begin; i < end; ++i) {
          double r[2];
          Error{scene.pixels[i]}(scene.camera(scene.camera_indices[i]),
                                 &scene.points[3 * scene.point_indices[i]], r);
          sum += r[0] * r[0] + r[1] * r[1];
        }
        parts[begin / kGrain] = sum / 2;
      });
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

// From arrays in host memory, as bundle_adjuster solves.
class Adjust final : public Trial {
 public:
  Adjust(const Solver::Options& options, std::int64_t cameras,
         bool times_elimination)
      : options_(options),
        times_elimination_(times_elimination),
        scene_(MakeScene(cameras)),
        first_cameras_(scene_.cameras),
        first_points_(scene_.points) {
    for (const examples::Pixel& pixel : scene_.pixels)
      errors_.push_back({pixel});
    const auto camera_blocks =
        problem_.AddParameterArray(scene_.cameras, kUnknownsPerCamera);
    const auto point_blocks = problem_.AddParameterArray(scene_.points, 3);
    problem_.AddResidualArray<AutoDiff<Error, 2, kUnknownsPerCamera, 3>>(
        errors_, /*loss=*/nullptr,
        {{camera_blocks, scene_.camera_indices},
         {point_blocks, scene_.point_indices}});
  }

  double Run() override {
    std::copy(first_cameras_.begin(), first_cameras_.end(),
              scene_.cameras.begin());
    std::copy(first_points_.begin(), first_points_.end(),
              scene_.points.begin());
    const internal::Stopwatch stopwatch;
    Solve(options_, &problem_, &summary_);
    const double seconds = stopwatch.Seconds();
    if (!summary_.IsSolutionUsable())
      throw std::runtime_error(summary_.message);
    if (!summary_.fallback_reason.empty())
      throw std::runtime_error(summary_.fallback_reason);
    return times_elimination_ ? summary_.schur_eliminate_time_in_seconds /
                                    summary_.num_schur_eliminations
                              : seconds;
  }

  void Check() override {
    // The scene starts near 50 per observation, and its noise leaves under 0.7.
    constexpr double kConvergedCost = 1;
    const double cost = Cost(scene_);
    CheckNear(summary_.final_cost, cost, 1e-9 * cost);
    if (cost > kConvergedCost * static_cast<double>(scene_.num_observations()))
      throw std::runtime_error("wrong result: the cost only fell to " +
                               std::to_string(cost));
  }

 private:
  Solver::Options options_;
  bool times_elimination_;
  BalScene scene_;
  std::vector<double> first_cameras_;
  std::vector<double> first_points_;
  std::vector<Error> errors_;
  ArrayProblem problem_;
  Solver::Summary summary_;
};

Task MakeSceneTask(Processor* processor, const Library& library,
                   bool times_elimination) {
  // Generous: the Jacobian and its products, then S and its factor.
  constexpr double kBytesPerObservation = 1000;
  constexpr double kBytesPerEntry = 20;
  std::vector<Step> steps;
  for (std::int64_t cameras = kFewestCameras; cameras <= kMostCameras;
       cameras *= 2) {
    const auto observations =
        static_cast<double>(kObservationsPerCamera * cameras);
    const auto n = static_cast<double>(kUnknownsPerCamera * cameras);
    steps.push_back(
        {cameras, observations,
         kBytesPerObservation * observations + kBytesPerEntry * n * n});
  }

  Solver::Options options;
  options.linear_solver_type = ceres::DENSE_SCHUR;
  options.dense_linear_algebra_library_type = library.type;
  options.require_gpu = !processor->is_host();
  options.device = processor->facts().device;
  options.num_threads = internal::HardwareThreads();
  options.max_num_iterations = kSteps;
  options.function_tolerance = options.parameter_tolerance = 0;
  options.logging_type = ceres::SILENT;
  return MakeTask(processor,
                  {times_elimination ? kSchur : kSolve,
                   DataType::kDouble,
                   {},
                   Unit::kObservation,
                   times_elimination ? "" : library.name},
                  steps, [=](std::int64_t cameras) {
                    return std::make_unique<Adjust>(options, cameras,
                                                    times_elimination);
                  });
}

}  // namespace

std::vector<Task> SceneTasks(Processor* processor) {
  const std::vector<Library> libraries = LibrariesOf(*processor);
  std::vector<Task> tasks;
  for (const Library& library : libraries)
    tasks.push_back(
        MakeSceneTask(processor, library, /*times_elimination=*/false));
  // Elimination is the same in each of the host's libraries.
  tasks.push_back(
      MakeSceneTask(processor, libraries[0], /*times_elimination=*/true));
  return tasks;
}

}  // namespace ceres_gpu::device_bench
