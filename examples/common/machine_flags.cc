#include "common/machine_flags.h"

#include <strings.h>

#include <algorithm>
#include <stdexcept>

#include "ceres_gpu/device.h"
#include "gflags/gflags.h"
#include "platform/parallel_for.h"
#include "platform/text_fields.h"

DEFINE_string(
    dense_linear_algebra_library, "auto",
    "cuda (the GPU, or an error), eigen or lapack (the CPU), or auto "
    "(the GPU if there is one and the problem gains from it, or else eigen).");
DEFINE_string(
    device, "auto",
    "One of cpu, cuda (the GPU that CERES_GPU_DEVICE names, or else the "
    "first), a GPU's number, and auto (as the library flag says).");
DEFINE_int32(num_threads, -1, "Host threads. -1 takes all that there are.");

namespace ceres_gpu::examples {
namespace {

bool DeviceIs(const char* word) {
  return strcasecmp(FLAGS_device.c_str(), word) == 0;
}

}  // namespace

FlagGroup MachineFlags() {
  return {"Hardware",
          {"dense_linear_algebra_library", "device", "num_threads"}};
}

Library LibraryFromFlags() {
  const auto library = ParseChoice<Library>("dense_linear_algebra_library",
                                            FLAGS_dense_linear_algebra_library,
                                            {{"auto", Library::kAuto},
                                             {"eigen", Library::kEigen},
                                             {"lapack", Library::kLapack},
                                             {"cuda", Library::kCuda}});
  const bool wants_gpu =
      DeviceFromFlags() != kDefaultDevice || DeviceIs("cuda");
  if (!wants_gpu && !DeviceIs("cpu")) return library;
  if (library == Library::kAuto)
    return wants_gpu ? Library::kCuda : Library::kEigen;
  if (wants_gpu != (library == Library::kCuda)) {
    throw std::invalid_argument("--device=" + FLAGS_device +
                                " contradicts --dense_linear_algebra_library=" +
                                FLAGS_dense_linear_algebra_library);
  }
  return library;
}

int DeviceFromFlags() {
  if (DeviceIs("auto") || DeviceIs("cpu") || DeviceIs("cuda"))
    return kDefaultDevice;
  const std::optional<int> device = internal::ParseNumber<int>(FLAGS_device);
  if (!device || *device < kDefaultDevice) ThrowBadFlag("device", FLAGS_device);
  return *device;
}

int ThreadsFromFlags() {
  if (FLAGS_num_threads == -1) return internal::HardwareThreads();
  if (FLAGS_num_threads < 1)
    ThrowBadFlag("num_threads", std::to_string(FLAGS_num_threads));
  return std::min(FLAGS_num_threads, internal::HardwareThreads());
}

ceres::DenseLinearAlgebraLibraryType ResolveLibrary(Library library) {
  if (library == Library::kEigen) return ceres::EIGEN;
  if (library == Library::kLapack) return ceres::LAPACK;
  if (library == Library::kAuto)
    return ListDevices().empty() ? ceres::EIGEN : ceres::CUDA;
  std::string error;
  if (!WarmUpDevice(DeviceFromFlags(), &error)) {
    throw std::runtime_error(
        "cannot use the GPU: " + error +
        "\nTo run on the CPU, set --device and "
        "--dense_linear_algebra_library to auto, their default, which takes a "
        "GPU only where there is one.");
  }
  return ceres::CUDA;
}

}  // namespace ceres_gpu::examples
