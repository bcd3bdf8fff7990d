// The names that results carry, and what they mean to a reader.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_CATALOG_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_CATALOG_H_

#include <string>

namespace ceres_gpu::device_bench {

inline constexpr char kMTimes[] = "MTimes";
inline constexpr char kBackslash[] = "Backslash";
inline constexpr char kFft[] = "FFT";
inline constexpr char kCholesky[] = "Cholesky";
inline constexpr char kSchur[] = "Schur";
inline constexpr char kSolve[] = "Solve";
// The twelve functions are "CEC F1" to "CEC F12".
inline constexpr char kCec[] = "CEC";

// The values of --dense_linear_algebra_library.
inline constexpr char kEigen[] = "eigen";
inline constexpr char kLapack[] = "lapack";
inline constexpr char kCuda[] = "cuda";

// The entry of a host's configuration in which OpenBLAS describes itself.
inline constexpr char kBlas[] = "BLAS";

struct TaskInfo {
  const char* name;
  // What Sample::size counts.
  const char* size_name;
  const char* description;
};

inline constexpr TaskInfo kTasks[] = {
    {kMTimes, "elements", "The product of two random square matrices."},
    {kBackslash, "elements",
     "A general linear system with one right-hand side, by LU."},
    {kFft, "elements", "A complex Fourier transform in one dimension."},
    {kCholesky, "cameras",
     "DenseCholesky factors and solves 9 unknowns per camera."},
    {kSchur, "cameras", "Eliminating the points of a bundle adjustment."},
    {kSolve, "cameras", "A whole bundle adjustment of three steps."},
    {kCec, "points", "A CEC 2022 test function in 20 dimensions."}};

// The task that a function's first word names. A file from a later release may
// hold others, which get no description.
inline TaskInfo FindTask(const std::string& function) {
  for (const TaskInfo& task : kTasks)
    if (function.substr(0, function.find(' ')) == task.name) return task;
  return {"", "size", ""};
}

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_CATALOG_H_
