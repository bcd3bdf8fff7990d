// The kernels on each side of the matrix product at large D. For nvcc only.
//
// All components share one product. With o_c the shift that is nearest to x,
//
//   z_k = A_k (x - o_c) - A_k (o_k - o_c),
//
// and the second term comes from a table. It is 0 for k = c, and otherwise at
// most twice as long as z_k, so little cancels. Centre writes x - o_c for the
// product, and Finish does the rest. In both, a team of lanes takes one
// component of one point, and memory bandwidth is the bound.

#ifndef CERES_GPU_INTERNAL_CEC2022_PIPELINE_KERNELS_H_
#define CERES_GPU_INTERNAL_CEC2022_PIPELINE_KERNELS_H_

#include <cstdint>
#include <type_traits>

#include "cec2022/lane_team.h"
#include "cec2022/objective.h"
#include "cec2022/split_product.h"

namespace ceres_gpu::cec2022 {

// A block's x covers its points' teams, and its y the components.
inline constexpr int kMaxPointsPerBlock = 16;
inline constexpr int kMaxBlockSize = kWarpSize * kMaxComponents;

// What Centre tells Finish about a point.
template <typename T>
struct PointState {
  T squared_distances[kMaxComponents];
  T unscale;  // Undoes the split's scale.
  int centre;
};

// The arguments of both kernels.
template <typename T>
struct Round {
  Layout layout;
  int team_size;
  bool is_split;
  int padded_dimension;
  std::int64_t product_stride;
  const T* shifts;
  const T* coefficients;
  const T* offsets;       // A_k (o_k - o_c): centre x matrix x D.
  const T* row_unscales;  // Undo the split's scales: matrix x D.

  const T* points;
  std::int64_t num_points;
  T* values;
  PointState<T>* states;
  // For each point, padded_dimension entries or their pieces. Null if the
  // product subtracts each o_k itself.
  void* centred;
  T* products;

  __host__ __device__ bool IsSplit() const {
    return std::is_same_v<T, float> && is_split;
  }
  __host__ __device__ bool HasStates() const {
    return layout.num_components > 1 || IsSplit();
  }
};

// A thread's share of a round. Teams past the end repeat the last point, since
// they take part in shuffles and barriers.
struct Assignment {
  template <typename T>
  __device__ explicit Assignment(const Round<T>& round)
      : team{static_cast<int>(threadIdx.x) & (round.team_size - 1),
             round.team_size},
        k(threadIdx.y),
        slot(threadIdx.x / team.size),
        p(std::int64_t{blockIdx.x} * (blockDim.x / team.size) + slot),
        is_real(p < round.num_points) {
    if (!is_real) p = round.num_points - 1;
  }

  LaneTeam team;
  int k;
  int slot;  // The point's place in the block.
  std::int64_t p;
  bool is_real;
};

// Calls use(i, entry i of x - o_k) for the team's share of i < end, with zeros
// past the dimension.
template <typename T, typename Use>
__device__ __forceinline__ void ForEachDisplacement(const Round<T>& round,
                                                    std::int64_t p, int k,
                                                    const LaneTeam& team,
                                                    int end, const Use& use) {
  const int dimension = round.layout.dimension;
  const T* x = round.points + p * dimension;
  const T* shift = round.shifts + k * dimension;
  const T step_scale = T(round.layout.step_scale);
  team.ForEach<8>(
      0, end,
      [&](int i) {
        const int j = min(i, dimension - 1);
        return __ldg(x + j) - __ldg(shift + j);
      },
      [&](int i, T difference) {
        use(i,
            i < dimension ? Step<ScalarLanes<T>>(difference, step_scale) : 0);
      });
}

template <typename T>
__global__ void __launch_bounds__(kMaxBlockSize)
    Centre(const __grid_constant__ Round<T> round) {
  __shared__ T squared_distances[kMaxPointsPerBlock][kMaxComponents];
  const Assignment my(round);
  const int num_components = round.layout.num_components;
  int centre = 0;
  T scale = 1;
  if (round.HasStates()) {
    T sum = 0;
    ForEachDisplacement(round, my.p, my.k, my.team, round.layout.dimension,
                        [&](int, T v) { sum += v * v; });
    sum = my.team.Sum(sum);
    T* const squared = squared_distances[my.slot];
    if (my.team.rank == 0) squared[my.k] = sum;
    __syncthreads();
    for (int k = 1; k < num_components; ++k) {
      if (squared[k] < squared[centre]) centre = k;
    }
    if (round.IsSplit()) scale = SplitScale(squared[centre]);
    if (my.is_real && my.team.rank == 0) {
      PointState<T>& state = round.states[my.p];
      state.squared_distances[my.k] = sum;
      if (my.k == 0) state.centre = centre;
      if (my.k == 0 && round.IsSplit()) state.unscale = 1 / scale;
    }
  }
  if (!my.is_real || round.centred == nullptr) return;

  const int padded = round.padded_dimension;
  const LaneTeam all_teams = {my.k * my.team.size + my.team.rank,
                              num_components * my.team.size};
  ForEachDisplacement(round, my.p, centre, all_teams, padded, [&](int i, T v) {
    if (round.IsSplit()) {
      auto* pieces = static_cast<__half*>(round.centred);
      SplitPointEntry(scale * v, pieces + my.p * kSplitPieces * padded + i,
                      padded);
    } else {
      static_cast<T*>(round.centred)[my.p * padded + i] = v;
    }
  });
}

// z_k, from the point's products or, without a matrix, from the point.
template <typename T>
struct Entries {
  const T* source;
  const T* offsets;
  T factor;
  const T* row_unscales = nullptr;
  T point_unscale = 1;

  CERES_GPU_INLINE T operator()(int i) const {
    const T unscale = row_unscales ? row_unscales[i] * point_unscale : 1;
    return factor * (source[i] * unscale - offsets[i]);
  }
};

template <typename T>
__device__ Entries<T> EntriesOf(const Round<T>& round, std::int64_t p, int k) {
  const Layout& layout = round.layout;
  const Component& component = layout.components[k];
  if (component.matrix < 0) {
    return {round.points + p * layout.dimension,
            round.shifts + k * layout.dimension,
            T(layout.parts[component.first_part].scale)};
  }
  const int row = component.matrix * layout.dimension;
  const int centre =
      layout.num_components > 1 && round.centred ? round.states[p].centre : k;
  return {round.products + p * round.product_stride + row,
          round.offsets + centre * layout.num_matrices * layout.dimension + row,
          1, round.IsSplit() ? round.row_unscales + row : nullptr,
          round.IsSplit() ? round.states[p].unscale : 1};
}

// Five blocks leave 64 registers to a thread.
template <typename T>
__global__ void __launch_bounds__(kMaxBlockSize, 5)
    Finish(const __grid_constant__ Round<T> round) {
  using L = ScalarLanes<T>;
  __shared__ T components[kMaxPointsPerBlock][kMaxComponents];
  const Assignment my(round);
  const T g = ComponentValue<L>(round.layout, my.k, round.coefficients,
                                EntriesOf(round, my.p, my.k), my.team);
  if (my.team.rank == 0) components[my.slot][my.k] = g;
  if (round.layout.num_components > 1) __syncthreads();
  if (my.is_real && my.k == 0 && my.team.rank == 0) {
    round.values[my.p] =
        Blend<L>(round.layout, Strided<T>{round.states[my.p].squared_distances},
                 Strided<T>{components[my.slot]});
  }
}

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_PIPELINE_KERNELS_H_
