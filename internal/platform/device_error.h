// How a failure of the GPU travels inside the library. Every public function
// catches it and returns a status.

#ifndef CERES_GPU_INTERNAL_PLATFORM_DEVICE_ERROR_H_
#define CERES_GPU_INTERNAL_PLATFORM_DEVICE_ERROR_H_

#include <stdexcept>
#include <string>

namespace ceres_gpu::internal {

class DeviceError : public std::runtime_error {
 public:
  enum class Kind {
    kUnavailable,  // No driver, no such device, or a library is missing.
    kOutOfMemory,
    kFault,  // Anything else.
  };

  DeviceError(Kind kind, const std::string& message)
      : std::runtime_error(message), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

inline constexpr char kBuiltWithoutCuda[] = "ceres_gpu was built without CUDA";

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_DEVICE_ERROR_H_
