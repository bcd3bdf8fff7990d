// The problems that the suite solves, and their solves, each timed once.
//
// A setting is a configuration of comparison.h, with these words as well:
// gpu (the library as the flags say), cpu, threads=N and schur_jacobi.

#ifndef CERES_GPU_BENCHMARKS_SUITE_SCENES_H_
#define CERES_GPU_BENCHMARKS_SUITE_SCENES_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/median.h"
#include "solve_timing.h"
#include "suite/suite.h"

namespace ceres_gpu::examples {

Adjustment::Run ParseSetting(const std::string& setting);

struct SceneSpec {
  // A name for ParseSyntheticShape, or else a path in the data folder.
  std::string source;
  // The linear solver that gives the reference cost.
  std::string solver = "dense_schur";
  // Those that may be Ceres's fastest, the likeliest first.
  std::vector<std::string> ceres_solvers = {};
  Shape shape = Shape::kBal;
  // The length of a whole solve.
  int num_iterations = 20;
  double scale = 1;
  // Hands a generated scene over in the blocks of unlisted_shape.h.
  bool is_unlisted = false;
};

struct TimedSolve : Adjustment::Result {
  int num_iterations() const { return summary.iterations.back().iteration; }
  double SecondsPerLinearSolve() const {
    return summary.linear_solver_time_in_seconds / summary.num_linear_solves;
  }
  // Such as "3 iterations, 4 Jacobians, gpu, dense Cholesky".
  std::string Describe() const;

  // Set if it was chosen from several.
  std::string chosen;
  bool has_reached = false;
};

// The reference cost is that of our own whole solve in FP64. A generated scene
// checks it against the noise, and every other solve is checked against it.
// Functions throw if a check fails.
class Scene {
 public:
  // Scenes take turns in memory: `loaded` is the one that is there.
  Scene(SceneSpec spec, const SuiteSettings& settings, Scene** loaded);

  const SceneSpec& spec() const { return spec_; }
  std::int64_t NumObservations();

  // Stops within 0.1% of the reference cost. Stock Ceres may fall short.
  TimedSolve ToCost(const std::string& setting);
  // The same for two settings, in turns, so that a machine whose speed drifts
  // treats them alike. Gives the turn with the median ratio.
  std::pair<TimedSolve, TimedSolve> ToCostInTurns(const std::string& first,
                                                  const std::string& second);
  // Takes the scene's number of iterations.
  TimedSolve Whole(const std::string& setting);

  // The first to the cost of `setting` with each of the solvers. Each gets as
  // long as the best before it took, and none starts after `search_seconds`.
  TimedSolve Fastest(const std::string& setting,
                     const std::vector<std::string>& solvers);

 private:
  struct Loaded {
    // One of these two holds the values.
    std::unique_ptr<Reconstruction> reconstruction;
    BalScene scene;
    Adjustment adjustment{/*robustify=*/false};
    std::vector<double> start;
  };

  std::optional<SyntheticShape> Synthetic() const;
  Loaded& Load();
  double ReferenceCost();
  const TimedSolve& TryToCost(const std::string& setting, double max_seconds);
  TimedSolve SolveToCost(const std::string& setting, double max_seconds);
  TimedSolve SolveOnce(const Adjustment::Run& run);
  // Does what the repeats' time should not count, and says how many to make.
  Repeats Prepare(const std::string& setting);
  void CheckCost(const TimedSolve& solve);

  SceneSpec spec_;
  const SuiteSettings& settings_;
  Scene** loaded_scene_;
  std::unique_ptr<Loaded> loaded_;
  std::optional<double> reference_cost_;
  // By setting.
  std::map<std::string, TimedSolve> to_cost_, whole_, fastest_;
};

class Scenes {
 public:
  explicit Scenes(const SuiteSettings& settings) : settings_(settings) {}

  // One of the names in scenes.cc, or a size as CAMERASxPOINTSxOBSERVATIONS.
  Scene& operator[](const std::string& name);

 private:
  const SuiteSettings& settings_;
  std::map<std::string, Scene> scenes_;
  Scene* loaded_ = nullptr;
};

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_BENCHMARKS_SUITE_SCENES_H_
