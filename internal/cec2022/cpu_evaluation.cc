#include "cec2022/cpu_evaluation.h"

#include <cstddef>
#include <type_traits>

#include "cec2022/cpu_kernel.h"
#include "platform/memory.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::cec2022 {

const std::vector<CpuKernel>& CpuKernels() {
  static const auto* const kernels = [] {
    auto* found = new std::vector<CpuKernel>;
#ifdef CERES_GPU_CEC2022_X86_KERNELS
    if (__builtin_cpu_supports("avx512f")) found->push_back(kAvx512Kernel);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      found->push_back(kAvx2Kernel);
    }
#endif
    found->push_back({"scalar", RunCpuJob<ScalarLanes<float>, 1>,
                      RunCpuJob<ScalarLanes<double>, 1>});
    return found;
  }();
  return *kernels;
}

template <typename T>
void EvaluateOnCpu(const CpuKernel& kernel, const Plan<T>& plan,
                   const T* points, std::int64_t num_points, T* values,
                   int num_threads) {
  // Several times what it costs to hand a task to another thread.
  constexpr double kTaskNanoseconds = 20e3;
  const std::int64_t dimension = plan.layout.dimension;
  const std::int64_t grain = internal::RoundUp(
      1 + static_cast<std::int64_t>(kTaskNanoseconds /
                                    CpuNanosecondsPerPoint<T>(plan.layout)),
      kMaxTileRowBytes / sizeof(T));
  internal::ParallelForRanges(
      num_threads, num_points, grain,
      [&](std::int64_t begin, std::int64_t end) {
        thread_local internal::Buffer<std::byte> scratch;
        const std::int64_t bytes = 3 * dimension * kMaxTileRowBytes;
        if (scratch.size() < bytes) scratch = {internal::HostMemory(), bytes};
        const CpuJob<T> job = {
            &plan.layout, plan.arrays(),  points + begin * dimension,
            end - begin,  values + begin, scratch.data()};
        if constexpr (std::is_same_v<T, float>) {
          kernel.run_float(job);
        } else {
          kernel.run_double(job);
        }
      });
}

template void EvaluateOnCpu(const CpuKernel&, const Plan<float>&, const float*,
                            std::int64_t, float*, int);
template void EvaluateOnCpu(const CpuKernel&, const Plan<double>&,
                            const double*, std::int64_t, double*, int);

}  // namespace ceres_gpu::cec2022
