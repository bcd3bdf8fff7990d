// A block computes kRows rows of one matrix for kPoints points, and each of its
// warps has its own points. Slices of 16 coordinates of the points, the rows
// and the shift pass through a ring in shared memory, and the shift is
// subtracted on the way from there to the tensor cores, whose rate is the
// bound.

#include <cuda_pipeline_primitives.h>

#include "cec2022/lane_team.h"
#include "cec2022/shifted_product.h"
#include "platform/cuda_check.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::cec2022 {
namespace {

// One instruction takes 16 points, 8 rows and 8 coordinates.
constexpr int kMmaPoints = 16;
constexpr int kMmaRows = 8;

// A thread's sums take half of its registers, and two blocks share a
// multiprocessor, so that one computes while the other waits at its barrier.
constexpr int kPointTiles = 2;
constexpr int kRowTiles = 8;
constexpr int kWarps = 4;
constexpr int kStages = 4;
constexpr int kBlocksPerMultiprocessor = 2;

constexpr int kThreads = kWarps * kWarpSize;
constexpr int kPoints = kWarps * kPointTiles * kMmaPoints;
constexpr int kRows = kRowTiles * kMmaRows;
constexpr int kPairs = 8;  // Of coordinates, in a slice.

template <typename T>
struct alignas(2 * sizeof(T)) Pair {
  T x;
  T y;
};

template <typename T>
struct Slice {
  Pair<T> points[kPoints][kPairs];
  Pair<T> rows[kRows][kPairs];
  Pair<T> shift[kPairs];
};

#if __CUDA_ARCH__ >= 900

using Sums = double[kPointTiles][kRowTiles][4];

// Every other 128 bytes of lines swap their halves, so that reads use all
// banks.
template <typename T>
__device__ int Place(int line, int pair) {
  return pair ^ (line / (sizeof(double) / sizeof(T)) % 2 * (kPairs / 2));
}

// Starts copying slice `index` of kLines lines. Lines from `num_lines` on, and
// coordinates past the dimension, are zeros.
template <int kLines, typename T>
__device__ __forceinline__ void CopyLines(const T* lines, int stride,
                                          int num_lines, int dimension,
                                          int index, Pair<T> (*slice)[kPairs]) {
  constexpr int kLinesAtOnce = kThreads / kPairs;
  const int pair = threadIdx.x % kPairs;
  const int column = 2 * (index * kPairs + pair);
#pragma unroll
  for (int first = 0; first < kLines; first += kLinesAtOnce) {
    const int line = first + threadIdx.x / kPairs;
    if (kLines % kLinesAtOnce != 0 && line >= kLines) break;
    const bool exists = line < num_lines && column < dimension;
    const auto to = static_cast<unsigned>(
        __cvta_generic_to_shared(&slice[line][Place<T>(line, pair)]));
    const T* from = lines + (exists ? line * stride + column : 0);
    const int bytes = exists ? sizeof(Pair<T>) : 0;
    if constexpr (sizeof(Pair<T>) == 16) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to),
                   "l"(from), "r"(bytes)
                   : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(to),
                   "l"(from), "r"(bytes)
                   : "memory");
    }
  }
}

// Lane 4 g + t holds pair t of points g and g + 8 and of row g, and sums rows
// 2 t and 2 t + 1 of those two points.
template <int kUsedRowTiles, typename T>
__device__ __forceinline__ void MultiplyHalf(const Slice<T>& slice, int half,
                                             Sums& sums) {
  const int g = threadIdx.x % kWarpSize / 4;
  const int pair = half * (kPairs / 2) + threadIdx.x % 4;
  const int place = Place<T>(g, pair);
  const int first_point =
      threadIdx.x / kWarpSize * kPointTiles * kMmaPoints + g;
  const Pair<T> shift = slice.shift[pair];
  double2 v[2 * kPointTiles];
#pragma unroll
  for (int i = 0; i < 2 * kPointTiles; ++i) {
    const Pair<T> x = slice.points[first_point + i * kMmaPoints / 2][place];
    v[i] = {x.x - shift.x, x.y - shift.y};
  }
#pragma unroll
  for (int r = 0; r < kUsedRowTiles; ++r) {
    const Pair<T> entries = slice.rows[r * kMmaRows + g][place];
    const double2 row = {entries.x, entries.y};
#pragma unroll
    for (int p = 0; p < kPointTiles; ++p) {
      double* s = sums[p][r];
      asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
          "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+d"(s[0]), "+d"(s[1]), "+d"(s[2]), "+d"(s[3])
          : "d"(v[2 * p].x), "d"(v[2 * p + 1].x), "d"(v[2 * p].y),
            "d"(v[2 * p + 1].y), "d"(row.x), "d"(row.y));
    }
  }
}

// The block's share of the product.
struct Tile {
  int matrix;
  int first_row;
  int num_rows;
  std::int64_t first_point;
  int num_points;
};

template <int kUsedRowTiles, typename T>
__device__ __forceinline__ void MultiplyTile(const ShiftedProduct<T>& product,
                                             const Tile& tile, Sums& sums) {
  extern __shared__ __align__(16) unsigned char shared[];
  auto* ring = reinterpret_cast<Slice<T>*>(shared);
  const int dimension = product.dimension;
  const int num_slices = internal::CeilDiv(dimension, 2 * kPairs);
  const T* points = product.points + tile.first_point * dimension;
  const T* rows =
      product.matrices +
      (tile.matrix * dimension + tile.first_row) * product.matrix_stride;
  const T* shift = product.shifts[tile.matrix];
  const auto start_copy = [&](int index) {
    if (index < num_slices) {
      Slice<T>& slice = ring[index % kStages];
      CopyLines<kPoints>(points, dimension, tile.num_points, dimension, index,
                         slice.points);
      CopyLines<kUsedRowTiles * kMmaRows>(rows, product.matrix_stride,
                                          tile.num_rows, dimension, index,
                                          slice.rows);
      CopyLines<1>(shift, 0, 1, dimension, index, &slice.shift);
    }
    __pipeline_commit();
  };
#pragma unroll 1
  for (int index = 0; index < kStages - 1; ++index) start_copy(index);
#pragma unroll 1
  for (int index = 0; index < num_slices; ++index) {
    __pipeline_wait_prior(kStages - 2);
    __syncthreads();
    MultiplyHalf<kUsedRowTiles>(ring[index % kStages], 0, sums);
    start_copy(index + kStages - 1);
    MultiplyHalf<kUsedRowTiles>(ring[index % kStages], 1, sums);
  }
}

// A matrix's last block has fewer rows, and skips the others two tiles at a
// time.
template <int kUsedRowTiles = kRowTiles, typename T>
__device__ __forceinline__ void MultiplyUsedRows(
    const ShiftedProduct<T>& product, const Tile& tile, Sums& sums) {
  if constexpr (kUsedRowTiles > 2) {
    if (tile.num_rows <= (kUsedRowTiles - 2) * kMmaRows) {
      return MultiplyUsedRows<kUsedRowTiles - 2>(product, tile, sums);
    }
  }
  MultiplyTile<kUsedRowTiles>(product, tile, sums);
}

template <typename T>
__device__ __forceinline__ void Store(const ShiftedProduct<T>& product,
                                      const Tile& tile, const Sums& sums) {
  const int first_point = threadIdx.x / kWarpSize * kPointTiles * kMmaPoints +
                          threadIdx.x % kWarpSize / 4;
#pragma unroll
  for (int i = 0; i < 2 * kPointTiles; ++i) {
    const int point = first_point + i * kMmaPoints / 2;
    T* z = product.products +
           (tile.first_point + point) * product.product_stride +
           tile.matrix * product.dimension + tile.first_row;
#pragma unroll
    for (int r = 0; r < kRowTiles; ++r) {
      const int row = r * kMmaRows + 2 * (threadIdx.x % 4);
      const double* pair = sums[i / 2][r] + 2 * (i % 2);
      if (point < tile.num_points && row < tile.num_rows) {
        *reinterpret_cast<Pair<T>*>(z + row) = {static_cast<T>(pair[0]),
                                                static_cast<T>(pair[1])};
      }
    }
  }
}

#endif  // __CUDA_ARCH__ >= 900

// Blocks that run together share their points and, in L2, one matrix.
template <typename T>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    MultiplyShifted(
        [[maybe_unused]] const __grid_constant__ ShiftedProduct<T> product) {
#if __CUDA_ARCH__ >= 900
  const int row_blocks = internal::CeilDiv(product.dimension, kRows);
  Tile tile;
  tile.matrix = blockIdx.y;
  tile.first_row = blockIdx.x % row_blocks * kRows;
  tile.num_rows = min(kRows, product.dimension - tile.first_row);
  tile.first_point = std::int64_t{blockIdx.x / row_blocks} * kPoints;
  tile.num_points =
      min(std::int64_t{kPoints}, product.num_points - tile.first_point);
  Sums sums = {};
  MultiplyUsedRows(product, tile, sums);
  Store(product, tile, sums);
#endif
}

}  // namespace

template <typename T>
bool PrepareShiftedProduct(const cudaDeviceProp& properties) {
  if (properties.major != 9) return false;
  // The build may have only an older architecture's code for this device.
  cudaFuncAttributes attributes;
  internal::Check(cudaFuncGetAttributes(&attributes, MultiplyShifted<T>),
                  "cudaFuncGetAttributes");
  if (attributes.ptxVersion < 90) return false;
  internal::Check(
      cudaFuncSetAttribute(MultiplyShifted<T>,
                           cudaFuncAttributeMaxDynamicSharedMemorySize,
                           kStages * sizeof(Slice<T>)),
      "cudaFuncSetAttribute");
  return true;
}

template <typename T>
void LaunchShiftedProduct(const ShiftedProduct<T>& product,
                          cudaStream_t stream) {
  const dim3 grid(internal::CeilDiv(product.dimension, kRows) *
                      internal::CeilDiv(product.num_points, kPoints),
                  product.num_matrices);
  MultiplyShifted<<<grid, kThreads, kStages * sizeof(Slice<T>), stream>>>(
      product);
  internal::CheckLaunch("MultiplyShifted");
}

template bool PrepareShiftedProduct<float>(const cudaDeviceProp&);
template bool PrepareShiftedProduct<double>(const cudaDeviceProp&);
template void LaunchShiftedProduct(const ShiftedProduct<float>&, cudaStream_t);
template void LaunchShiftedProduct(const ShiftedProduct<double>&, cudaStream_t);

}  // namespace ceres_gpu::cec2022
