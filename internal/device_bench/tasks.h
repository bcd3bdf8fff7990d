// The tasks that a processor can be timed on. It must outlive them.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_TASKS_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_TASKS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ceres/types.h"
#include "device_bench/processor.h"
#include "device_bench/sweep.h"

namespace ceres_gpu::device_bench {

// MTimes, Backslash and FFT, in double and single.
std::vector<Task> GpuBenchTasks(Processor* processor);
// Each of its DenseCholesky back ends, in double and mixed precision.
std::vector<Task> CholeskyTasks(Processor* processor);
// The twelve functions, in double and single.
std::vector<Task> CecTasks(Processor* processor);

// What follows is for writing tasks.

// A task within the processor's limits, which activates it for each trial.
Task MakeTask(Processor* processor, Series series, std::vector<Step> steps,
              std::function<std::unique_ptr<Trial>(std::int64_t size)> prepare);

struct Library {
  const char* name;
  ceres::DenseLinearAlgebraLibraryType type;
};
std::vector<Library> LibrariesOf(const Processor& processor);

// The sizes of the tasks that advice compares: from a few photographs, in
// doublings, to more than any device factors densely in seconds.
inline constexpr std::int64_t kFewestCameras = 4;
inline constexpr std::int64_t kMostCameras = 8192;
inline constexpr int kUnknownsPerCamera = 9;

template <class T>
inline constexpr DataType kDataTypeOf = sizeof(T) == sizeof(float)
                                            ? DataType::kSingle
                                            : DataType::kDouble;

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_TASKS_H_
