// The tasks that solve one of bundle_adjuster's generated scenes.

#ifndef CERES_GPU_EXAMPLES_DEVICE_BENCH_SCENE_TASKS_H_
#define CERES_GPU_EXAMPLES_DEVICE_BENCH_SCENE_TASKS_H_

#include <vector>

#include "device_bench/processor.h"
#include "device_bench/sweep.h"

namespace ceres_gpu::device_bench {

// Solve with each of the processor's libraries, and Schur.
std::vector<Task> SceneTasks(Processor* processor);

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_EXAMPLES_DEVICE_BENCH_SCENE_TASKS_H_
