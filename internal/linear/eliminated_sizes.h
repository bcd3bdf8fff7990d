// Compile-time sizes for the arithmetic of one eliminated block. Each piece of
// that arithmetic is one template on kSize, which may be kDynamic.

#ifndef CERES_GPU_INTERNAL_LINEAR_ELIMINATED_SIZES_H_
#define CERES_GPU_INTERNAL_LINEAR_ELIMINATED_SIZES_H_

#include <type_traits>

#include "program/column_layout.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

using detail::kDynamic;

// The length of a local vector for a block of kSize.
template <int kSize>
inline constexpr int kCapacity = kSize == kDynamic ? kMaxEliminatedSize : kSize;

template <int kSize>
CERES_GPU_INLINE int SizeOr(int size) {
  return kSize == kDynamic ? size : kSize;
}

// A kernel that calls Work::Run<kSize>(item, team) on each item. With kDynamic,
// the blocks may differ, and those of three values still get the fast code.
template <class Work, int kSize>
struct SizedKernel {
  template <class TeamType>
  CERES_GPU_KERNEL void operator()(std::int64_t item, TeamType team) const {
    if constexpr (kSize == kDynamic) {
      if (work.Size(item) == 3) return work.template Run<3>(item, team);
    }
    work.template Run<kSize>(item, team);
  }

  Work work;
};

// Runs `work` on teams of kLanes, with the eliminated blocks' size where it is
// a common one: scalars, planar points, points, homogeneous points and poses.
template <int kLanes, class Work>
void ForEachSized(Executor& executor, const ColumnLayout& columns,
                  std::int64_t num_items, const Work& work) {
  switch (columns.uniform_eliminated_size()) {
    case 1:
      return executor.ForEachTeam<kLanes>(num_items,
                                          SizedKernel<Work, 1>{work});
    case 2:
      return executor.ForEachTeam<kLanes>(num_items,
                                          SizedKernel<Work, 2>{work});
    case 3:
      return executor.ForEachTeam<kLanes>(num_items,
                                          SizedKernel<Work, 3>{work});
    case 4:
      return executor.ForEachTeam<kLanes>(num_items,
                                          SizedKernel<Work, 4>{work});
    case 6:
      return executor.ForEachTeam<kLanes>(num_items,
                                          SizedKernel<Work, 6>{work});
    default:
      return executor.ForEachTeam<kLanes>(num_items,
                                          SizedKernel<Work, kDynamic>{work});
  }
}

// Each eliminated block has a lower triangle, packed by rows. This is where
// entry (i, j), j <= i, stands in it.
CERES_GPU_HOST_DEVICE constexpr int Packed(int i, int j) {
  return i * (i + 1) / 2 + j;
}

// result <- M v, for a packed lower triangle M.
template <int kSize, class T>
CERES_GPU_INLINE void MultiplyLower(const double* m, int size, const T* v,
                                    T* result) {
  for (int i = 0; i < SizeOr<kSize>(size); ++i) {
    T sum = {};
    for (int j = 0; j <= i; ++j) sum += m[Packed(i, j)] * v[j];
    result[i] = sum;
  }
}

// result <- M' v.
template <int kSize, class T>
CERES_GPU_INLINE void MultiplyLowerTransposed(const double* m, int size,
                                              const T* v, T* result) {
  for (int j = 0; j < SizeOr<kSize>(size); ++j) {
    T sum = {};
    for (int i = j; i < SizeOr<kSize>(size); ++i) sum += m[Packed(i, j)] * v[i];
    result[j] = sum;
  }
}

// Where the triangle of the block with this first column starts, in an array
// that gives every column the room that the largest block needs.
CERES_GPU_INLINE std::int64_t TriangleOffset(std::int64_t first_column,
                                             int max_size) {
  return first_column * (max_size / 2 + 1);
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_ELIMINATED_SIZES_H_
