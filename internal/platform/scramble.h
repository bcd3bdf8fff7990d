// A hash of 64 bits, for either side.

#ifndef CERES_GPU_INTERNAL_PLATFORM_SCRAMBLE_H_
#define CERES_GPU_INTERNAL_PLATFORM_SCRAMBLE_H_

#include <cstdint>

#include "ceres_gpu/host_device.h"

namespace ceres_gpu::internal {

// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
CERES_GPU_INLINE std::uint64_t Scramble(std::uint64_t x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_SCRAMBLE_H_
