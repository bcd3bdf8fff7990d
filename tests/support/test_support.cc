#include "support/test_support.h"

#include <unistd.h>

#include <cstdlib>

#include "ceres_gpu/device.h"

namespace ceres_gpu::test {

const std::string& WhyNoGpu() {
  static const std::string reason = [] {
    std::string error;
    WarmUpDevice(kDefaultDevice, &error);
    return error;
  }();
  return reason;
}

std::string DataPath(const std::string& relative_path) {
  const char* folder = std::getenv("CERES_GPU_TEST_DATA");
  return std::string(folder ? folder : CERES_GPU_DEFAULT_TEST_DATA) + "/" +
         relative_path;
}

bool HasData(const std::string& relative_path) {
  return access(DataPath(relative_path).c_str(), R_OK) == 0;
}

}  // namespace ceres_gpu::test
