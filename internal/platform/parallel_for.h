// Loops on the process's shared pool of threads.
//
// Any thread may start a loop, also from inside another. The caller always
// works on its own loop, so none waits for a free worker. Tasks go to threads
// in no fixed way: a result repeats bit for bit only if it depends on the task
// numbers alone.

#ifndef CERES_GPU_INTERNAL_PLATFORM_PARALLEL_FOR_H_
#define CERES_GPU_INTERNAL_PLATFORM_PARALLEL_FOR_H_

#include <algorithm>
#include <cstdint>
#include <functional>

#include "ceres_gpu/host_device.h"

namespace ceres_gpu::internal {

// The number of threads that this process can run at once.
int HardwareThreads();

CERES_GPU_HOST_DEVICE constexpr std::int64_t CeilDiv(std::int64_t a,
                                                     std::int64_t b) {
  return (a + b - 1) / b;
}
CERES_GPU_HOST_DEVICE constexpr std::int64_t RoundUp(std::int64_t a,
                                                     std::int64_t b) {
  return CeilDiv(a, b) * b;
}

// Calls body(task, thread) for each task in [0, num_tasks), started in that
// order. `thread` is below num_threads, and no two running calls share one. The
// first exception stops the loop and is thrown again here.
void ParallelFor(
    int num_threads, std::int64_t num_tasks,
    const std::function<void(std::int64_t task, int thread)>& body);

// Calls body(begin, end) on consecutive ranges of `grain` items.
template <class Body>
void ParallelForRanges(int num_threads, std::int64_t num_items,
                       std::int64_t grain, const Body& body) {
  const auto run_range = [&](std::int64_t task, int) {
    body(task * grain, std::min(num_items, (task + 1) * grain));
  };
  ParallelFor(num_threads, CeilDiv(num_items, grain), std::cref(run_range));
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_PARALLEL_FOR_H_
