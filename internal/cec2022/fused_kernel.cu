// Shift, rotation, basic functions and blend in one kernel, for small D.
//
// A block takes 32 points, and has one warp for each component; each lane has
// one point. So no branch diverges, no sum crosses lanes, and a composition
// takes a small population no longer than its slowest component does. Points
// are read once and values written once. Large populations are bound by
// arithmetic.

#include <cuda_pipeline_primitives.h>

#include "cec2022/gpu_kernels.h"
#include "cec2022/lane_team.h"
#include "cec2022/objective.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::cec2022 {
namespace {

// Up to here a point fits in one thread's registers.
constexpr int kMaxFusedDimension = 32;
// Matrix rows are padded to whole groups, which are loaded at once.
constexpr int kGroup = 4;
// Leaves 80 registers to a thread, of which a point in double takes up to 64.
constexpr int kMinBlocksPerMultiprocessor = 4;

template <typename T>
struct alignas(16) Group {
  T at[kGroup];
};

// A point's stride in shared memory. It is odd, so lanes use different banks.
__host__ __device__ constexpr int TileStride(int dimension) {
  return dimension | 1;
}

// A warp's shared memory, in entries: its points, and then its matrix.
__host__ __device__ constexpr int TileSize(int dimension) {
  return kWarpSize * TileStride(dimension);
}
__host__ __device__ constexpr int MatrixSize(int dimension) {
  return dimension * static_cast<int>(internal::RoundUp(dimension, kGroup));
}

// v <- A v. The least kGroups that covers the dimension holds v in registers,
// while all lanes read the same entries of A.
template <int kGroups = 1, typename T>
__device__ __forceinline__ void Rotate(const T* matrix, int dimension, T* v) {
  if constexpr (kGroups * kGroup < kMaxFusedDimension) {
    if (dimension > kGroups * kGroup) {
      return Rotate<kGroups + 1>(matrix, dimension, v);
    }
  }
  T held[kGroups * kGroup];
#pragma unroll
  for (int j = 0; j < kGroups * kGroup; ++j) held[j] = j < dimension ? v[j] : 0;
  const auto* row = reinterpret_cast<const Group<T>*>(matrix);
#pragma unroll 2
  for (int i = 0; i < dimension; ++i, row += kGroups) {
    T sums[2] = {};
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
      const Group<T> entries = row[g];
#pragma unroll
      for (int j = 0; j < kGroup; ++j) {
        sums[j % 2] += entries.at[j] * held[g * kGroup + j];
      }
    }
    v[i] = sums[0] + sums[1];
  }
}

template <typename T>
__global__ void __launch_bounds__(kWarpSize* kMaxComponents,
                                  kMinBlocksPerMultiprocessor)
    EvaluateFused(const __grid_constant__ Layout layout,
                  const T* __restrict__ shifts, const T* __restrict__ matrices,
                  const T* __restrict__ coefficients,
                  const T* __restrict__ points, std::int64_t num_points,
                  T* __restrict__ values) {
  using L = ScalarLanes<T>;
  extern __shared__ __align__(16) unsigned char shared[];
  const int dimension = layout.dimension;
  const int stride = TileStride(dimension);
  const int lane = threadIdx.x;
  const int k = threadIdx.y;
  const Component& component = layout.components[k];
  const std::int64_t first = std::int64_t{blockIdx.x} * kWarpSize;
  const int count = min(std::int64_t{kWarpSize}, num_points - first);
  const int matrix_size = MatrixSize(dimension);
  const int warp_share = TileSize(dimension) + matrix_size;
  T* const tile = reinterpret_cast<T*>(shared) + k * warp_share;
  T* const matrix = tile + TileSize(dimension);

  if (component.matrix >= 0) {
    constexpr int kCopied = 16 / sizeof(T);
    const T* source = matrices + component.matrix * matrix_size;
    for (int i = lane * kCopied; i < matrix_size; i += kWarpSize * kCopied) {
      __pipeline_memcpy_async(matrix + i, source + i, 16);
    }
    __pipeline_commit();
  }
  // Here a lane has one coordinate of every point, so that loads coalesce. Rows
  // past `count` repeat the last point.
  if (lane < dimension) {
    const T shift = shifts[k * dimension + lane];
    const T step_scale = T(layout.step_scale);
    const T* column = points + first * dimension + lane;
    LaneTeam{0, 1}.ForEach<16>(
        0, kWarpSize,
        [&](int p) { return column[min(p, count - 1) * dimension]; },
        [&](int p, T x) {
          tile[p * stride + lane] = Step<L>(x - shift, step_scale);
        });
  }
  __pipeline_wait_prior(0);
  __syncwarp();

  T* const v = tile + lane * stride;
  T squared_distance = 0;
  if (layout.num_components > 1) {
    for (int j = 0; j < dimension; ++j) squared_distance += v[j] * v[j];
  }
  if (component.matrix >= 0) {
    Rotate(matrix, dimension, v);
  } else {
    const T scale = T(layout.parts[component.first_part].scale);
    for (int j = 0; j < dimension; ++j) v[j] *= scale;
  }
  v[0] =
      ComponentValue<L>(layout, k, coefficients, Strided<T>{v}, SingleThread());
  v[1] = squared_distance;
  __syncthreads();

  if (k == 0 && lane < count) {
    values[first + lane] = Blend<L>(layout, Strided<T>{v + 1, warp_share},
                                    Strided<T>{v, warp_share});
  }
}

template <typename T>
std::size_t SharedBytes(const Layout& layout) {
  return sizeof(T) * layout.num_components *
         (TileSize(layout.dimension) + MatrixSize(layout.dimension));
}

template <typename T>
class FusedKernel final : public GpuKernels<T> {
 public:
  FusedKernel(const Plan<T>& plan, internal::DeviceContext* context)
      : layout_(plan.layout),
        shifts_(CopyToDevice(plan.shifts, context)),
        matrices_(
            CopyToDevice(PadRows(plan.matrices, layout_.dimension,
                                 internal::RoundUp(layout_.dimension, kGroup)),
                         context)),
        coefficients_(CopyToDevice(plan.coefficients, context)) {
    internal::Check(
        cudaFuncSetAttribute(EvaluateFused<T>,
                             cudaFuncAttributeMaxDynamicSharedMemorySize,
                             context->properties().sharedMemPerBlockOptin),
        "cudaFuncSetAttribute");
  }

  void Launch(const T* points, std::int64_t num_points, T* values,
              cudaStream_t stream) override {
    EvaluateFused<<<internal::CeilDiv(num_points, kWarpSize),
                    dim3(kWarpSize, layout_.num_components),
                    SharedBytes<T>(layout_), stream>>>(
        layout_, shifts_.data(), matrices_.data(), coefficients_.data(), points,
        num_points, values);
    internal::CheckLaunch("EvaluateFused");
  }

 private:
  Layout layout_;
  internal::Buffer<T> shifts_;
  internal::Buffer<T> matrices_;
  internal::Buffer<T> coefficients_;
};

}  // namespace

template <typename T>
std::unique_ptr<GpuKernels<T>> CreateFusedKernel(
    const Plan<T>& plan, internal::DeviceContext* context) {
  if (plan.layout.dimension > kMaxFusedDimension ||
      SharedBytes<T>(plan.layout) >
          context->properties().sharedMemPerBlockOptin) {
    return nullptr;
  }
  return std::make_unique<FusedKernel<T>>(plan, context);
}

template std::unique_ptr<GpuKernels<float>> CreateFusedKernel(
    const Plan<float>&, internal::DeviceContext*);
template std::unique_ptr<GpuKernels<double>> CreateFusedKernel(
    const Plan<double>&, internal::DeviceContext*);

}  // namespace ceres_gpu::cec2022
