#include "common/machine_flags.h"

#include <algorithm>
#include <stdexcept>

#include "ceres_gpu/device.h"
#include "gflags/gflags.h"
#include "platform/parallel_for.h"

DEFINE_string(dense_linear_algebra_library, "auto",
              "cuda (the GPU, or an error), eigen or lapack (the CPU), or auto "
              "(the GPU if there is one and the problem gains from it).");
DEFINE_int32(device, ceres_gpu::kDefaultDevice,
             "The GPU's number. -1 takes CERES_GPU_DEVICE, or else 0.");
DEFINE_int32(num_threads, -1, "Host threads. -1 takes all that there are.");

namespace ceres_gpu::examples {

FlagGroup MachineFlags() {
  return {"Hardware",
          {"dense_linear_algebra_library", "device", "num_threads"}};
}

Library LibraryFromFlags() {
  return ParseChoice<Library>("dense_linear_algebra_library",
                              FLAGS_dense_linear_algebra_library,
                              {{"auto", Library::kAuto},
                               {"eigen", Library::kEigen},
                               {"lapack", Library::kLapack},
                               {"cuda", Library::kCuda}});
}

int DeviceFromFlags() {
  if (FLAGS_device < kDefaultDevice)
    ThrowBadFlag("device", std::to_string(FLAGS_device));
  return FLAGS_device;
}

int ThreadsFromFlags() {
  if (FLAGS_num_threads == -1) return internal::HardwareThreads();
  if (FLAGS_num_threads < 1)
    ThrowBadFlag("num_threads", std::to_string(FLAGS_num_threads));
  return std::min(FLAGS_num_threads, internal::HardwareThreads());
}

ceres::DenseLinearAlgebraLibraryType BestCpuLibrary() {
  return ceres::IsDenseLinearAlgebraLibraryTypeAvailable(ceres::LAPACK)
             ? ceres::LAPACK
             : ceres::EIGEN;
}

ceres::DenseLinearAlgebraLibraryType ResolveLibrary(Library library) {
  if (library == Library::kEigen) return ceres::EIGEN;
  if (library == Library::kLapack) return ceres::LAPACK;
  const int device = DeviceFromFlags();
  if (library == Library::kAuto && device == kDefaultDevice)
    return ListDevices().empty() ? BestCpuLibrary() : ceres::CUDA;
  std::string error;
  if (!WarmUpDevice(device, &error)) {
    throw std::runtime_error(
        "cannot use the GPU: " + error +
        "\nTo run on the CPU, pass --dense_linear_algebra_library=lapack (or "
        "eigen); auto takes a GPU only where there is one.");
  }
  return ceres::CUDA;
}

}  // namespace ceres_gpu::examples
