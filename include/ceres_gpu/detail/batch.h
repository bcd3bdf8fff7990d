// A batch of residual blocks of one shape, as the code that evaluates it sees
// it, and the arithmetic that turns a cost function's output into the solver's
// Jacobian. The same code runs on the host and the device.

#ifndef CERES_GPU_DETAIL_BATCH_H_
#define CERES_GPU_DETAIL_BATCH_H_

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "ceres_gpu/detail/loss.h"
#include "ceres_gpu/host_device.h"

namespace ceres_gpu::detail {

// A size that is known only at run time.
inline constexpr int kDynamic = -1;

// What Ceres fills outputs with, to notice the ones that are left unwritten.
inline constexpr double kUnwritten = 1e302;

// The cost of a residual block whose evaluation failed. It spreads to the sum.
inline constexpr double kFailedCost = NAN;

CERES_GPU_INLINE bool IsUsable(double value) {
  return (::fabs(value) <= DBL_MAX) & (value != kUnwritten);
}

// Where a row-major block stands in an array of values.
class Placement {
 public:
  static constexpr int kMaxStride = (1 << 24) - 1;

  Placement() = default;
  CERES_GPU_INLINE Placement(std::int64_t offset, int stride)
      : bits_(static_cast<std::int64_t>(
            static_cast<std::uint64_t>(offset) << 24 | stride)) {}

  CERES_GPU_INLINE std::int64_t offset() const { return bits_ >> 24; }
  CERES_GPU_INLINE int stride() const {
    return static_cast<int>(bits_ & kMaxStride);
  }

 private:
  std::int64_t bits_;
};

enum class Pass {
  kFixedCost,  // The cost of the blocks whose parameters are all constant.
  kCost,       // The cost of the others.
  kJacobian,   // Their cost, corrected residuals and tangent Jacobians.
};

// One argument of a batch's cost function.
struct Argument {
  // Residual block i takes the parameter block at values + indices[i] * size.
  const std::int32_t* indices;
  const double* values;
  // A row-major size x tangent_size matrix per block; null without a manifold.
  const double* plus_jacobians;
  int size;
  int tangent_size;
};

// Where the results of a batch go.
struct BatchOutput {
  // Whether the pass evaluates residual block i.
  CERES_GPU_INLINE bool Includes(std::int64_t i) const {
    return (jacobian_begin[i] == jacobian_begin[i + 1]) ==
           (pass == Pass::kFixedCost);
  }

  Pass pass;
  // Block i owns the Jacobian values jacobian_begin[i] to jacobian_begin[i +
  // 1].
  const std::int64_t* jacobian_begin;
  // By residual block, then argument. A stride of 0 marks a constant block.
  const Placement* placements;
  // These arrays may be windows: they start at the given value and block.
  double* jacobian;
  std::int64_t first_jacobian_value;
  double* residuals;
  std::int64_t first_block;
};

// The raw residuals of one residual block, from which its results are made.
template <int kNumResiduals>
class ResidualBlock {
 public:
  CERES_GPU_INLINE ResidualBlock(const double* residuals, int num_residuals)
      : residuals_(residuals), dynamic_rows_(num_residuals) {
    for (int r = 0; r < rows(); ++r) {
      usable_ &= IsUsable(residuals[r]);
      squared_norm_ += residuals[r] * residuals[r];
    }
  }

  CERES_GPU_INLINE double squared_norm() const { return squared_norm_; }

  // Fails if any residual, or any Jacobian stored so far, was unusable.
  CERES_GPU_INLINE double Cost(const Rho& rho) const {
    return usable_ ? 0.5 * rho.value : kFailedCost;
  }

  CERES_GPU_INLINE void StoreResiduals(const LossCorrection& correction,
                                       const BatchOutput& output,
                                       std::int64_t i) const {
    double* destination = output.residuals + (i - output.first_block) * rows();
    for (int r = 0; r < rows(); ++r) {
      destination[r] = correction.residual_scale * residuals_[r];
    }
  }

  // Corrects one argument's row-major ambient Jacobian in place, and stores its
  // product with the PlusJacobian of parameter block `index`.
  template <int kSize>
  CERES_GPU_INLINE void StoreJacobian(double* ambient,
                                      const LossCorrection& correction,
                                      const Argument& argument,
                                      std::int32_t index, Placement placement,
                                      const BatchOutput& output) {
    const int stride = placement.stride();
    if (stride == 0) return;
    const int size = kSize == kDynamic ? argument.size : kSize;
    // One test of a sum is enough: a finite value this large overflows J'J
    // anyway.
    double magnitude = 0;
    for (int c = 0; c < size; ++c) {
      double column = ::fabs(ambient[c]);
      for (int r = 1; r < rows(); ++r) column += ::fabs(ambient[r * size + c]);
      magnitude += column;
    }
    usable_ &= magnitude < kUnwritten;
    if (correction.projection != 0)
      Project(correction.projection, size, ambient);

    double* destination =
        output.jacobian + (placement.offset() - output.first_jacobian_value);
    if (argument.plus_jacobians == nullptr) {
      for (int r = 0; r < rows(); ++r) {
        for (int c = 0; c < size; ++c) {
          destination[r * stride + c] =
              correction.jacobian_scale * ambient[r * size + c];
        }
      }
      return;
    }
    const int tangent_size = argument.tangent_size;
    const double* plus_jacobian =
        argument.plus_jacobians + std::int64_t{index} * size * tangent_size;
    for (int t = 0; t < tangent_size; ++t) {
      for (int r = 0; r < rows(); ++r) {
        double sum = 0;
        for (int c = 0; c < size; ++c) {
          sum += ambient[r * size + c] * plus_jacobian[c * tangent_size + t];
        }
        destination[r * stride + t] = correction.jacobian_scale * sum;
      }
    }
  }

 private:
  CERES_GPU_INLINE int rows() const {
    return kNumResiduals == kDynamic ? dynamic_rows_ : kNumResiduals;
  }

  // J <- (I - projection r r') J.
  CERES_GPU_INLINE void Project(double projection, int size,
                                double* jacobian) const {
    for (int c = 0; c < size; ++c) {
      double dot = 0;
      for (int r = 0; r < rows(); ++r)
        dot += residuals_[r] * jacobian[r * size + c];
      for (int r = 0; r < rows(); ++r)
        jacobian[r * size + c] -= projection * dot * residuals_[r];
    }
  }

  const double* residuals_;
  int dynamic_rows_;
  double squared_norm_ = 0;
  bool usable_ = true;
};

}  // namespace ceres_gpu::detail

#endif  // CERES_GPU_DETAIL_BATCH_H_
