// Wall-clock time, for reports and time limits. No choice depends on it.

#ifndef CERES_GPU_INTERNAL_PLATFORM_STOPWATCH_H_
#define CERES_GPU_INTERNAL_PLATFORM_STOPWATCH_H_

#include <chrono>

namespace ceres_gpu::internal {

class Stopwatch {
 public:
  double Seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_STOPWATCH_H_
