// Which options to pass on a machine, from its measurements alone.
//
// One choice beats another "from n cameras" if it is faster at n and at every
// larger size that both were measured at. A GPU meets the host on whole solves.
// The host's libraries, and the two precisions, meet on the Cholesky task, the
// only part of a solve in which they differ.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_ADVICE_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_ADVICE_H_

#include <string>
#include <vector>

#include "ceres_gpu/device_bench_results.h"

namespace ceres_gpu::device_bench {

struct DeviceAdvice {
  std::string device;
  // Sentences on --dense_linear_algebra_library and --mixed_precision_solves.
  std::string library;
  std::string precision;
};

// An entry for each device. What was not measured is said to be so.
std::vector<DeviceAdvice> Advise(const MachineResults& machine);

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_ADVICE_H_
