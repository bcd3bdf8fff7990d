// Evaluates points on one core, one point to a SIMD lane.
//
// A tile of points is transposed, so that a register holds one coordinate of
// several points. Every step is then the scalar formula on whole registers,
// with no sum across lanes, and a point's value does not depend on its place.

#ifndef CERES_GPU_INTERNAL_CEC2022_CPU_KERNEL_H_
#define CERES_GPU_INTERNAL_CEC2022_CPU_KERNEL_H_

#include <cstdint>

#include "cec2022/cpu_evaluation.h"
#include "cec2022/objective.h"

// Formulas write T(2) for a constant of the type in use.
// NOLINTBEGIN(google-readability-casting)
namespace ceres_gpu::cec2022 {

// A tile of kRegisters x L::kWidth points.
template <typename L, int kRegisters>
class CpuTile {
 public:
  using T = typename L::Scalar;
  using V = typename L::Value;
  static constexpr int kPoints = kRegisters * L::kWidth;
  static_assert(kRegisters * sizeof(V) <= kMaxTileRowBytes);

  explicit CpuTile(const CpuJob<T>& job)
      : layout_(*job.layout),
        arrays_(job.arrays),
        dimension_(layout_.dimension),
        x_(static_cast<Row*>(job.scratch)),
        displaced_(x_ + dimension_),
        z_(displaced_ + dimension_) {}

  // `count` is at most kPoints.
  void Evaluate(const T* points, int count, T* values) {
    Transpose(points, count);
    for (int k = 0; k < layout_.num_components; ++k) {
      const Row sums = Transform(k);
      for (int r = 0; r < kRegisters; ++r) {
        squared_distances_[r][k] = sums.at[r];
        components_[r][k] = ComponentValue<L>(
            layout_, k, arrays_.coefficients,
            Strided<V>{&z_->at[r], kRegisters}, SingleThread());
      }
    }
    Row results;
    for (int r = 0; r < kRegisters; ++r) {
      results.at[r] = Blend<L>(layout_, Strided<V>{squared_distances_[r]},
                               Strided<V>{components_[r]});
    }
    for (int p = 0; p < count; ++p) values[p] = results.Lanes()[p];
  }

 private:
  // One coordinate of all the tile's points.
  struct Row {
    V at[kRegisters];
    T* Lanes() { return reinterpret_cast<T*>(at); }
  };

  // Lanes past `count` repeat the last point.
  void Transpose(const T* points, int count) {
    for (int p = 0; p < kPoints; ++p) {
      const T* point = points + (p < count ? p : count - 1) * dimension_;
      for (int j = 0; j < dimension_; ++j) x_[j].Lanes()[p] = point[j];
    }
  }

  // Forms z_k, and returns |x - o_k|^2.
  Row Transform(int k) {
    const Component& component = layout_.components[k];
    const T* shift = arrays_.shifts + k * dimension_;
    const T step_scale = T(layout_.step_scale);
    const T scale = T(layout_.parts[component.first_part].scale);
    Row sums;
    for (V& sum : sums.at) sum = V(T(0));
    for (int j = 0; j < dimension_; ++j) {
      for (int r = 0; r < kRegisters; ++r) {
        const V v = Step<L>(x_[j].at[r] - shift[j], step_scale);
        sums.at[r] += v * v;
        displaced_[j].at[r] = v;
        if (component.matrix < 0) z_[j].at[r] = scale * v;
      }
    }
    if (component.matrix >= 0) {
      const T* matrix =
          arrays_.matrices + component.matrix * dimension_ * dimension_;
      int i = 0;
      for (; i + kRows <= dimension_; i += kRows) Multiply<kRows>(matrix, i);
      for (; i < dimension_; ++i) Multiply<1>(matrix, i);
    }
    return sums;
  }

  // Rows first .. first + kCount of the product, summed in registers.
  template <int kCount>
  void Multiply(const T* matrix, int first) {
    V sums[kCount][kRegisters];
    for (auto& row : sums) {
      for (V& sum : row) sum = V(T(0));
    }
    for (int j = 0; j < dimension_; ++j) {
      CERES_GPU_UNROLL
      for (int i = 0; i < kCount; ++i) {
        const V entry(matrix[(first + i) * dimension_ + j]);
        CERES_GPU_UNROLL
        for (int r = 0; r < kRegisters; ++r) {
          sums[i][r] += entry * displaced_[j].at[r];
        }
      }
    }
    for (int i = 0; i < kCount; ++i) {
      for (int r = 0; r < kRegisters; ++r) z_[first + i].at[r] = sums[i][r];
    }
  }

  // With two registers or more, enough independent sums to fill two FMA units.
  static constexpr int kRows = 4;

  const Layout& layout_;
  const PlanArrays<T> arrays_;
  const std::int64_t dimension_;
  Row* const x_;
  Row* const displaced_;
  Row* const z_;
  V squared_distances_[kRegisters][kMaxComponents] = {};
  V components_[kRegisters][kMaxComponents] = {};
};

// Full tiles of kRegisters, then narrow ones, so that a few points cost little.
template <typename L, int kRegisters>
void RunCpuJob(const CpuJob<typename L::Scalar>& job) {
  const std::int64_t dimension = job.layout->dimension;
  std::int64_t p = 0;
  for (CpuTile<L, kRegisters> tile(job); p + tile.kPoints <= job.num_points;
       p += tile.kPoints) {
    tile.Evaluate(job.points + p * dimension, tile.kPoints, job.values + p);
  }
  for (CpuTile<L, 1> tile(job); p < job.num_points; p += tile.kPoints) {
    const std::int64_t left = job.num_points - p;
    tile.Evaluate(job.points + p * dimension,
                  static_cast<int>(left < tile.kPoints ? left : tile.kPoints),
                  job.values + p);
  }
}

}  // namespace ceres_gpu::cec2022
// NOLINTEND(google-readability-casting)

#endif  // CERES_GPU_INTERNAL_CEC2022_CPU_KERNEL_H_
