// Short vectors of doubles, for code that RunVectorized compiles. Eigen's
// packets are fixed by the compiler's flags, so they cannot follow the
// processor.

#ifndef CERES_GPU_INTERNAL_PLATFORM_SIMD_H_
#define CERES_GPU_INTERNAL_PLATFORM_SIMD_H_

#include <cstring>

#include "ceres_gpu/host_device.h"

namespace ceres_gpu::internal {

template <int kWidth>
struct LanesOfWidth {
  typedef double Type __attribute__((vector_size(kWidth * sizeof(double))));
};
template <int kWidth>
using Lanes = typename LanesOfWidth<kWidth>::Type;

// T is a Lanes or a double; the address need not be aligned.
template <class T>
CERES_GPU_INLINE T LoadLanes(const double* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <class T>
CERES_GPU_INLINE void StoreLanes(double* address, const T& value) {
  std::memcpy(address, &value, sizeof(T));
}

template <class T>
CERES_GPU_INLINE void AddLanes(double* address, const T& value) {
  StoreLanes(address, LoadLanes<T>(address) + value);
}

// Covers [0, size) with calls body(first, zero), where zero is a Lanes<kWidth>
// while a whole one fits, and then a double.
template <int kWidth, class Body>
CERES_GPU_INLINE void ForEachLaneGroup(int size, const Body& body) {
  int first = 0;
  for (; first + kWidth <= size; first += kWidth) body(first, Lanes<kWidth>{});
  for (; first < size; ++first) body(first, 0.0);
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_SIMD_H_
