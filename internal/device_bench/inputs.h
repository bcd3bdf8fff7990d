// The tasks' inputs, as formulas of the index. A device fills its own arrays
// from them, and the host checks a result without a copy of the input.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_INPUTS_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_INPUTS_H_

#include <cmath>
#include <cstdint>
#include <limits>

#include "ceres_gpu/host_device.h"
#include "platform/scramble.h"

namespace ceres_gpu::device_bench {

// A column-major matrix with `rows` rows, or a vector of that length.
struct Input {
  enum class Kind {
    // Uniform in [0, 1), exact in single precision, plus `diagonal` times I.
    kUniform,
    // 1 - |i - j| / rows, plus `diagonal` times I. Without that it is positive
    // definite, with eigenvalues from 1 / (2 rows) to 0.68 rows.
    kTent,
    // Uniform in (-100, 100), the search space of the CEC functions.
    kSearchSpace,
    // The real and imaginary parts, in rows 0 and 1, of column j of
    // exp(i pi j (j + 2) / n), with n = `seed` a power of two.
    kChirp,
    // For an output, so that what was never written cannot pass a check.
    kNotANumber,
  };

  CERES_GPU_INLINE double Uniform(std::uint64_t index) const {
    const std::uint64_t z =
        internal::Scramble((index + (seed << 48) + 1) * 0x9e3779b97f4a7c15);
    return static_cast<std::int32_t>(z >> 40) * 0x1p-24;
  }

  // pi k / n, reduced exactly first, for n a power of two.
  static CERES_GPU_INLINE double Angle(std::uint64_t k, std::uint64_t n) {
    return M_PI * static_cast<double>(k & (2 * n - 1)) / static_cast<double>(n);
  }

  CERES_GPU_INLINE double operator()(std::int64_t i, std::int64_t j = 0) const {
    const double shift = i == j ? diagonal : 0;
    switch (kind) {
      case Kind::kUniform:
        return Uniform(i + j * rows) + shift;
      case Kind::kTent:
        return 1 - static_cast<double>(i < j ? j - i : i - j) / rows + shift;
      case Kind::kSearchSpace:
        return 200 * Uniform(i + j * rows) - 100;
      case Kind::kChirp: {
        const auto column = static_cast<std::uint64_t>(j);
        const double angle = Angle(column * (column + 2), seed);
        return i == 0 ? std::cos(angle) : std::sin(angle);
      }
      case Kind::kNotANumber:
        break;
    }
    return std::numeric_limits<double>::quiet_NaN();
  }

  Kind kind;
  std::int64_t rows;
  std::uint64_t seed = 0;
  double diagonal = 0;
};

// Queues values[i + j * rows] = input(i, j) for the first `count` values.
template <class T>
void FillOnDevice(const Input& input, std::int64_t count, T* values,
                  CUstream_st* stream);

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_INPUTS_H_
