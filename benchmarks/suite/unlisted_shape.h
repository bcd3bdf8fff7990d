// A block shape that no known application sends and no kernel is tuned for,
// with as many Jacobian values as BAL's: <2; 7,5>. A camera has no distortion,
// and a point (x, y, z, u, v) stands at (x + u, y + v, z).

#ifndef CERES_GPU_BENCHMARKS_SUITE_UNLISTED_SHAPE_H_
#define CERES_GPU_BENCHMARKS_SUITE_UNLISTED_SHAPE_H_

#include "bundle_adjuster/adjustment.h"
#include "bundle_adjuster/bal_scene.h"

namespace ceres_gpu::examples {

inline constexpr int kRedundantPerUnlistedPoint = 2;

// Rewrites the scene's cameras and points in those sizes, and adds them.
void AddInUnlistedShape(BalScene* scene, Adjustment* adjustment);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_BENCHMARKS_SUITE_UNLISTED_SHAPE_H_
