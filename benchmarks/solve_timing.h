// Loads bundle adjustment problems, and times their solves.

#ifndef CERES_GPU_BENCHMARKS_SOLVE_TIMING_H_
#define CERES_GPU_BENCHMARKS_SOLVE_TIMING_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "bundle_adjuster/reconstruction.h"
#include "bundle_adjuster/synthetic_scene.h"
#include "common/median.h"

namespace ceres_gpu::examples {

// A solve has reached a reference cost when it is down to this multiple of it.
inline constexpr double kWithinReference = 1.001;

// The parameter blocks that a BAL scene is handed over in.
enum class Shape { kBal, kQuaternion, kColmapShared, kColmapPerImage };

std::unique_ptr<Reconstruction> InShape(BalScene scene, Shape shape);
std::unique_ptr<Reconstruction> GenerateInShape(SyntheticShape synthetic,
                                                Shape shape,
                                                std::uint32_t seed);

// Solves from `start`, which Adjustment::Save gave.
Adjustment::Result SolveFrom(const std::vector<double>& start,
                             Adjustment::Run run, Adjustment* adjustment);

// Whether this iteration's point has reached the reference cost.
bool HasReached(double reference_cost,
                const ceres::IterationSummary& iteration);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_BENCHMARKS_SOLVE_TIMING_H_
