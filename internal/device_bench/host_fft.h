// A Fourier transform on all cores, from KISS FFT's transforms on one.
//
// With n = m^2, j = j1 + m j2 and k = k2 + m k1,
//
//   X[k] = sum_j1 w_m^(j1 k1) w_n^(j1 k2) sum_j2 w_m^(j2 k2) x[j],
//
// which is m transforms of length m, a scaling, and m more (Bailey's four
// steps). Each fits in a core's cache.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_HOST_FFT_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_HOST_FFT_H_

#include <cstdint>
#include <functional>

namespace ceres_gpu::device_bench {

// As Routines::PlanFft, for n of at least 64.
template <class T>
std::function<void()> PlanHostFft(std::int64_t n, const T* in, T* out);

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_HOST_FFT_H_
