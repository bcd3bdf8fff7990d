// The GPUs that the library can use.

#ifndef CERES_GPU_DEVICE_H_
#define CERES_GPU_DEVICE_H_

#include <cstdint>
#include <string>
#include <vector>

namespace ceres_gpu {

// The device that the environment variable CERES_GPU_DEVICE names, or else 0.
inline constexpr int kDefaultDevice = -1;

struct DeviceInfo {
  int index = 0;
  std::string name;
  int compute_capability = 0;  // 90 for 9.0.
  int num_multiprocessors = 0;
  std::int64_t memory_bytes = 0;
};

// The machine's CUDA devices. If there is none, `why_none` gets the reason.
std::vector<DeviceInfo> ListDevices(std::string* why_none = nullptr);

// Creates the device's context, which takes some tenths of a second once per
// process. Solve does so by itself; call this from another thread to overlap
// it with your own start-up. Returns false, with the reason in `error`, if the
// device cannot be used.
bool WarmUpDevice(int device = kDefaultDevice, std::string* error = nullptr);

// Gives back the device memory that is kept between solves.
void ReleaseDeviceMemory();

}  // namespace ceres_gpu

#endif  // CERES_GPU_DEVICE_H_
