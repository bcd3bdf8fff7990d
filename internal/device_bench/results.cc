#include <cmath>
#include <limits>

#include "ceres_gpu/device_bench_results.h"

namespace ceres_gpu::device_bench {

const char* ToString(DataType data_type) {
  constexpr const char* kNames[] = {"double", "mixed", "single"};
  return kNames[static_cast<int>(data_type)];
}

const char* ToString(Unit unit) {
  constexpr const char* kNames[] = {"FLOP", "observations", "evaluations"};
  return kNames[static_cast<int>(unit)];
}

double Sample::Rate() const {
  const bool is_valid = failure.empty() && work > 0 && seconds > 0 &&
                        std::isnormal(work / seconds);
  return is_valid ? work / seconds : std::numeric_limits<double>::quiet_NaN();
}

const Sample* Series::Peak() const {
  const Sample* peak = nullptr;
  for (const Sample& sample : samples)
    if (sample.Rate() > (peak == nullptr ? 0 : peak->Rate())) peak = &sample;
  return peak;
}

}  // namespace ceres_gpu::device_bench
