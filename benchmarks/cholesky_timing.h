// Times a dense factorisation and solve: wall clock, until the result is ready,
// with the matrix already where the method works. The peers overwrite their
// arguments, and copying those is not timed.

#ifndef CERES_GPU_BENCHMARKS_CHOLESKY_TIMING_H_
#define CERES_GPU_BENCHMARKS_CHOLESKY_TIMING_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ceres_gpu/dense_cholesky.h"

namespace ceres_gpu::examples {

// A matrix of spd_system.h, and how well to solve it.
struct CholeskySystem {
  // With a condition, a geometric spectrum, solved to a backward error of
  // 1e-15. Without, a spectrum with a free gauge at radius 1e8, solved by
  // Levenberg-Marquardt's rule.
  CholeskySystem(int size, std::optional<double> condition, std::uint32_t seed);

  int size() const { return static_cast<int>(eigenvalues.size()); }

  std::vector<double> eigenvalues;
  DenseCholesky::Hints hints;
};

struct CholeskyTiming {
  double seconds = 0;
  DenseCholesky::Result result;
  double backward_error = 0;
};

// Gives the median of the runs in `repeat_seconds`, and throws if one fails.
using CholeskyMethod =
    std::function<CholeskyTiming(const CholeskySystem&, double repeat_seconds)>;

// On the CPU: dposv, eigen, eigen_mixed, lapack or lapack_mixed. On the GPU:
// cusolver, cusolver_fp32, cusolver_irs, fp64, mixed or auto. Throws
// std::invalid_argument for any other name.
CholeskyMethod ParseCholeskyMethod(const std::string& name);

// What the methods of both processors stand on.
CholeskyTiming TimeCholesky(double repeat_seconds,
                            const std::function<void()>& prepare,
                            const std::function<DenseCholesky::Result()>& run);
CholeskyMethod ParseGpuCholeskyMethod(const std::string& name);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_BENCHMARKS_CHOLESKY_TIMING_H_
