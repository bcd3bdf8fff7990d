// The flags that say which hardware to use: --dense_linear_algebra_library,
// --device and --num_threads. Bad values throw std::invalid_argument.

#ifndef CERES_GPU_EXAMPLES_COMMON_MACHINE_FLAGS_H_
#define CERES_GPU_EXAMPLES_COMMON_MACHINE_FLAGS_H_

#include "ceres/types.h"
#include "common/command_line.h"

namespace ceres_gpu::examples {

enum class Library { kAuto, kEigen, kLapack, kCuda };

FlagGroup MachineFlags();

// A --device other than auto decides between the CPU and the GPU too.
Library LibraryFromFlags();
// The GPU's number, or kDefaultDevice.
int DeviceFromFlags();
// At least 1.
int ThreadsFromFlags();

// What `library` comes to on this machine. kAuto is CUDA if there is a GPU, and
// otherwise EIGEN, whose threaded Cholesky is the faster of the CPU's two.
// kCuda starts the GPU, and throws std::runtime_error, saying how to run
// without it, if that fails.
ceres::DenseLinearAlgebraLibraryType ResolveLibrary(Library library);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_COMMON_MACHINE_FLAGS_H_
