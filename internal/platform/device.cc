#include "ceres_gpu/device.h"

#include <dlfcn.h>

#include "platform/device_context.h"
#include "platform/parallel_for.h"

namespace ceres_gpu {

std::vector<DeviceInfo> ListDevices(std::string* why_none) {
  std::vector<DeviceInfo> devices;
  try {
    const int count = internal::CountDevices();
    for (int index = 0; index < count; ++index) {
      cudaDeviceProp properties;
      internal::Check(cudaGetDeviceProperties(&properties, index),
                      "cudaGetDeviceProperties");
      devices.push_back({index, properties.name,
                         10 * properties.major + properties.minor,
                         properties.multiProcessorCount,
                         static_cast<std::int64_t>(properties.totalGlobalMem)});
    }
  } catch (const internal::DeviceError& error) {
    if (why_none != nullptr) *why_none = error.what();
  }
  return devices;
}

bool WarmUpDevice(int device, std::string* error) {
  // More threads than this rarely stage at once; theirs are pinned on demand.
  constexpr int kStagingThreads = 16;
  try {
    const auto context = internal::DeviceContext::Acquire(device);
    const internal::ScopedDevice current(context->device());
    context->staging().Reserve(
        std::min(internal::HardwareThreads(), kStagingThreads));
    return true;
  } catch (const internal::DeviceError& failure) {
    if (error != nullptr) *error = failure.what();
    return false;
  }
}

void ReleaseDeviceMemory() { internal::DeviceContext::TrimPools(); }

bool internal::IsDevicePointer(const void* pointer) {
  // A process that has not loaded the driver has no device memory.
  if (!DeviceContext::IsWarm()) {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (driver == nullptr) return false;
    dlclose(driver);
  }
  cudaPointerAttributes attributes;
  if (cudaPointerGetAttributes(&attributes, pointer) == cudaSuccess)
    return attributes.type == cudaMemoryTypeDevice;
  cudaGetLastError();
  return false;
}

}  // namespace ceres_gpu
