// cpu_kernel.h on xsimd's registers. The build compiles this file once for each
// instruction set, with CERES_GPU_CEC2022_KERNEL as the name to define.

// GCC 12 warns about its own AVX-512 headers.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <xsimd/xsimd.hpp>

#include "cec2022/cpu_kernel.h"

namespace ceres_gpu::cec2022 {
namespace {

template <typename T>
struct SimdLanes {
  using Scalar = T;
  using Value = xsimd::batch<T>;
  static constexpr int kWidth = Value::size;

  static Value Select(const xsimd::batch_bool<T>& condition, const Value& yes,
                      const Value& no) {
    return xsimd::select(condition, yes, no);
  }
  static Value SinPi(const Value& t) {
    return xsimd::sin(static_cast<T>(M_PI) * (t - xsimd::nearbyint(t)));
  }
};

constexpr bool kIsAvx512 = sizeof(xsimd::batch<double>) == 64;
// AVX-512 has twice as many registers to hold the product's sums.
constexpr int kRegisters = kIsAvx512 ? 4 : 2;

}  // namespace

const CpuKernel CERES_GPU_CEC2022_KERNEL = {
    kIsAvx512 ? "avx512" : "avx2", RunCpuJob<SimdLanes<float>, kRegisters>,
    RunCpuJob<SimdLanes<double>, kRegisters>};

}  // namespace ceres_gpu::cec2022
