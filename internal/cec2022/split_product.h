// An FP32 matrix product on FP16 tensor cores, as accurate as plain FP32.
//
// Each vector is scaled by a power of two to a length near 2^13, and each entry
// s is split into an integer and a rest. Then
//
//   a . v = a_integer . v_rest + a_rest . v + a_integer . v_integer,
//
// which is one FP16 product of three times the length. Tensor cores round their
// FP32 sums towards zero, a bias that adds up over an ordinary split into
// leading and trailing bits. Here the large terms are integers, whose sums stay
// below about 2^24 and so are exact, and they come last.

#ifndef CERES_GPU_INTERNAL_CEC2022_SPLIT_PRODUCT_H_
#define CERES_GPU_INTERNAL_CEC2022_SPLIT_PRODUCT_H_

#include <cuda_fp16.h>

#include <cmath>
#include <cstdint>

#include "ceres_gpu/host_device.h"

namespace ceres_gpu::cec2022 {

inline constexpr int kSplitPieces = 3;

// The power of two that brings a vector's length into [2^13, 2^14).
CERES_GPU_INLINE float SplitScale(float squared_length) {
  constexpr float kShortest = 1e-15f;  // Shorter vectors add nothing to F.
  int exponent = 0;
  frexpf(fmaxf(sqrtf(squared_length), kShortest), &exponent);
  return ldexpf(1, 14 - exponent);
}

// These write one scaled entry's pieces, `stride` apart.
CERES_GPU_INLINE void SplitPointEntry(float s, __half* pieces,
                                      std::int64_t stride) {
  const __half integer = __float2half(rintf(s));
  pieces[0] = __float2half(s - __half2float(integer));
  pieces[stride] = __float2half(s);
  pieces[2 * stride] = integer;
}

CERES_GPU_INLINE void SplitMatrixEntry(float s, __half* pieces,
                                       std::int64_t stride) {
  const __half integer = __float2half(rintf(s));
  pieces[0] = integer;
  pieces[stride] = __float2half(s - __half2float(integer));
  pieces[2 * stride] = integer;
}

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_SPLIT_PRODUCT_H_
