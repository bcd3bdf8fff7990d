// Times the CEC 2022 functions, as gpu-benchmarks defines them: wall clock with
// synchronisation, the median of repeated calls, and pageable host memory.

#ifndef CERES_GPU_BENCHMARKS_CEC2022_TIMING_H_
#define CERES_GPU_BENCHMARKS_CEC2022_TIMING_H_

#include <cstdint>
#include <vector>

#include "ceres_gpu/cec2022.h"

namespace ceres_gpu::cec2022 {

struct Batch {
  int population;
  bool is_float;
  // Where the points and values are.
  bool is_in_device_memory;
  EvaluatorOptions options;
};

// All 12.
std::vector<Instance> SeededInstances(int dimension, std::uint32_t seed);

// A time for each instance. Throws if values differ from the tests' oracle.
std::vector<double> SecondsPerBatch(const std::vector<Instance>& instances,
                                    const Batch& batch, std::uint32_t seed);

double GeometricMean(const std::vector<double>& values);

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_BENCHMARKS_CEC2022_TIMING_H_
