// The lanes of a warp that share one point. For nvcc only.

#ifndef CERES_GPU_INTERNAL_CEC2022_LANE_TEAM_H_
#define CERES_GPU_INTERNAL_CEC2022_LANE_TEAM_H_

#include "ceres_gpu/host_device.h"

namespace ceres_gpu::cec2022 {

inline constexpr int kWarpSize = 32;

// A team, as objective.h describes it, of `size` neighbouring lanes. Whole
// warps must call Sum and Product together.
struct LaneTeam {
  int rank;
  int size;

  // Loads kInFlight entries before it uses any. The compiler does not move a
  // load past a branch, and one at a time leaves memory mostly idle.
  template <int kInFlight = 4, typename Load, typename Use>
  CERES_GPU_INLINE void ForEach(int first, int end, const Load& load,
                                const Use& use) const {
    for (int i = first + rank; i < end; i += kInFlight * size) {
      decltype(load(0)) loaded[kInFlight];
      CERES_GPU_UNROLL
      for (int u = 0; u < kInFlight; ++u) {
        loaded[u] = load(i + u * size < end ? i + u * size : i);
      }
      CERES_GPU_UNROLL
      for (int u = 0; u < kInFlight; ++u) {
        if (i + u * size < end) use(i + u * size, loaded[u]);
      }
    }
  }

  template <typename T>
  CERES_GPU_INLINE T Sum(T v) const {
    for (int step = size / 2; step > 0; step /= 2) v += Exchange(v, step);
    return v;
  }
  template <typename T>
  CERES_GPU_INLINE T Product(T v) const {
    for (int step = size / 2; step > 0; step /= 2) v *= Exchange(v, step);
    return v;
  }

 private:
  template <typename T>
  CERES_GPU_INLINE static T Exchange(T v, [[maybe_unused]] int step) {
#ifdef __CUDA_ARCH__
    v = __shfl_xor_sync(~0u, v, step);
#endif
    return v;
  }
};

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_LANE_TEAM_H_
