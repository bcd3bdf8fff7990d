// Evaluation on host threads, with the widest SIMD that the processor has.

#ifndef CERES_GPU_INTERNAL_CEC2022_CPU_EVALUATION_H_
#define CERES_GPU_INTERNAL_CEC2022_CPU_EVALUATION_H_

#include <cstdint>
#include <vector>

#include "cec2022/plan.h"

namespace ceres_gpu::cec2022 {

// One coordinate of the widest tile: four AVX-512 registers.
inline constexpr int kMaxTileRowBytes = 256;

// One thread's share of a population.
template <typename T>
struct CpuJob {
  const Layout* layout;
  PlanArrays<T> arrays;
  const T* points;
  std::int64_t num_points;
  T* values;
  void* scratch;  // 3 x D x kMaxTileRowBytes, aligned to 64.
};

// cpu_kernel.h, compiled for one instruction set.
struct CpuKernel {
  const char* name;
  void (*run_float)(const CpuJob<float>&);
  void (*run_double)(const CpuJob<double>&);
};

// On x86-64 with xsimd, cpu_kernel_simd.cc defines these.
extern const CpuKernel kAvx512Kernel;
extern const CpuKernel kAvx2Kernel;

// The kernels that this processor can run, fastest first.
const std::vector<CpuKernel>& CpuKernels();

// About how long one core takes for one point.
template <typename T>
double CpuNanosecondsPerPoint(const Layout& layout) {
  // Measured with AVX-512 in double, as a mean over the basic functions.
  constexpr double kPerEntry = 1.5;
  constexpr double kPerMultiplyAdd = 0.04;
  const double dimension = layout.dimension;
  return dimension * sizeof(T) / sizeof(double) *
         (kPerEntry * layout.num_components +
          kPerMultiplyAdd * layout.num_matrices * dimension);
}

template <typename T>
void EvaluateOnCpu(const CpuKernel& kernel, const Plan<T>& plan,
                   const T* points, std::int64_t num_points, T* values,
                   int num_threads);

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_CPU_EVALUATION_H_
