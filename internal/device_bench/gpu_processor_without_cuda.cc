#include <stdexcept>

#include "device_bench/processor.h"
#include "platform/device_error.h"

namespace ceres_gpu::device_bench {

std::unique_ptr<Processor> MakeGpuProcessor(const DeviceInfo&, double) {
  throw std::runtime_error(internal::kBuiltWithoutCuda);
}

}  // namespace ceres_gpu::device_bench
