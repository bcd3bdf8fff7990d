// device.h in a build that has no GPU back end.

#include <cstring>

#include "ceres_gpu/device.h"
#include "platform/device_error.h"
#include "platform/memory.h"

namespace ceres_gpu {

std::vector<DeviceInfo> ListDevices(std::string* why_none) {
  if (why_none != nullptr) *why_none = internal::kBuiltWithoutCuda;
  return {};
}

bool WarmUpDevice(int, std::string* error) {
  return !ListDevices(error).empty();
}

void ReleaseDeviceMemory() {}

bool internal::IsDevicePointer(const void*) { return false; }

void internal::WaitForDeviceOf(const void*) {}

void internal::CopyAnyMemory(void* to, const void* from, std::int64_t bytes) {
  std::memcpy(to, from, bytes);
}

}  // namespace ceres_gpu
