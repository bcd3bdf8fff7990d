#include "ceres_gpu/device.h"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <utility>

#include "platform/device_context.h"
#include "platform/parallel_for.h"

namespace ceres_gpu {
namespace {

// Whether anything in this process has started CUDA. Without that there is no
// device memory, and asking the runtime would start it.
bool IsDriverRunning() {
  if (internal::DeviceContext::IsWarm()) return true;
  // Looking for a library that is not loaded searches the disk, so look again
  // only when the loader's count of loaded objects has changed.
  thread_local std::uint64_t num_loads_seen = 0;
  thread_local int (*count_devices)(int*) = nullptr;
  std::uint64_t num_loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* count) {
        *static_cast<std::uint64_t*>(count) = info->dlpi_adds;
        return 1;
      },
      &num_loads);
  if (count_devices == nullptr &&
      std::exchange(num_loads_seen, num_loads) != num_loads) {
    if (void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
      count_devices =
          reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDeviceGetCount"));
    }
  }
  int count = 0;
  return count_devices != nullptr && count_devices(&count) == 0;
}

}  // namespace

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
  if (!IsDriverRunning()) return false;
  cudaPointerAttributes attributes;
  if (cudaPointerGetAttributes(&attributes, pointer) == cudaSuccess)
    return attributes.type == cudaMemoryTypeDevice;
  cudaGetLastError();
  return false;
}

void internal::WaitForDeviceOf(const void* pointer) {
  if (!IsDriverRunning()) return;
  cudaPointerAttributes attributes;
  Check(cudaPointerGetAttributes(&attributes, pointer),
        "cudaPointerGetAttributes");
  if (attributes.type != cudaMemoryTypeDevice &&
      attributes.type != cudaMemoryTypeManaged)
    return;
  const ScopedDevice current(attributes.device);
  Check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
}

void internal::CopyAnyMemory(void* to, const void* from, std::int64_t bytes) {
  if (!IsDevicePointer(to) && !IsDevicePointer(from)) {
    std::memcpy(to, from, bytes);
    return;
  }
  Check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy");
  WaitForDeviceOf(to);
}

}  // namespace ceres_gpu
