#include "solve_timing.h"

#include "bundle_adjuster/flags.h"
#include "common/machine_flags.h"

namespace ceres_gpu::examples {

std::unique_ptr<Reconstruction> InShape(BalScene scene, Shape shape) {
  if (shape == Shape::kColmapShared || shape == Shape::kColmapPerImage)
    return MakeColmapReconstruction(
        ToColmapModel(scene, shape == Shape::kColmapShared));
  const bool quaternions = shape == Shape::kQuaternion;
  return MakeBalReconstruction(
      std::move(scene), {quaternions, quaternions, {}, ThreadsFromFlags()});
}

std::unique_ptr<Reconstruction> GenerateInShape(SyntheticShape synthetic,
                                                Shape shape,
                                                std::uint32_t seed) {
  synthetic.has_one_lens = shape == Shape::kColmapShared;
  return InShape(GenerateScene(synthetic, seed, ThreadsFromFlags()), shape);
}

Adjustment::Result SolveFrom(const std::vector<double>& start,
                             Adjustment::Run run, Adjustment* adjustment) {
  SetOrderings(*adjustment, &run);
  adjustment->Restore(start);
  return adjustment->Solve(run);
}

bool HasReached(double reference_cost,
                const ceres::IterationSummary& iteration) {
  return iteration.step_is_successful &&
         iteration.cost <= kWithinReference * reference_cost;
}

}  // namespace ceres_gpu::examples
