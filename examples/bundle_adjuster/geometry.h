// The small values that every kind of scene is made of.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_GEOMETRY_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_GEOMETRY_H_

#include <array>

namespace ceres_gpu::examples {

struct Pixel {
  double x;
  double y;
};

using Vector3 = std::array<double, 3>;

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_GEOMETRY_H_
