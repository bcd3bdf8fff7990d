// Turns the CUDA runtime's error codes into DeviceError.

#ifndef CERES_GPU_INTERNAL_PLATFORM_CUDA_CHECK_H_
#define CERES_GPU_INTERNAL_PLATFORM_CUDA_CHECK_H_

#include <cuda_runtime_api.h>

#include <string>

#include "platform/device_error.h"

namespace ceres_gpu::internal {

// `what` names the call, for the message.
inline void Check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or a later check would find the same error.
  auto kind = DeviceError::Kind::kFault;
  if (status == cudaErrorMemoryAllocation)
    kind = DeviceError::Kind::kOutOfMemory;
  if (status == cudaErrorNoKernelImageForDevice ||
      status == cudaErrorUnsupportedPtxVersion)
    kind = DeviceError::Kind::kUnavailable;
  throw DeviceError(kind,
                    std::string(what) + ": " + cudaGetErrorString(status));
}

// Call after launching a kernel.
inline void CheckLaunch(const char* kernel) {
  Check(cudaGetLastError(), kernel);
}

// Makes a device current on this thread, and restores the caller's afterwards.
class ScopedDevice {
 public:
  explicit ScopedDevice(int device) : device_(device) {
    Check(cudaGetDevice(&previous_), "cudaGetDevice");
    if (previous_ != device_) Check(cudaSetDevice(device_), "cudaSetDevice");
  }
  ScopedDevice(const ScopedDevice&) = delete;
  ScopedDevice& operator=(const ScopedDevice&) = delete;
  ~ScopedDevice() {
    if (previous_ != device_) cudaSetDevice(previous_);
  }

 private:
  int device_;
  int previous_ = 0;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_CUDA_CHECK_H_
