#include "cholesky/matrix_kernels.h"
#include "platform/cuda_check.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

constexpr int kLanes = 32;
constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kLanes;

// A patch of the symmetric product. Its partial sums add 1.6% to the traffic.
constexpr int kPatchSize = kThreads;
constexpr int kRowsPerLane = kPatchSize / kLanes;
// With 4 columns, each thread has 32 loads in flight.
constexpr int kColumnsAtOnce = 4;

template <class Body>
__global__ void ForEachKernel(std::int64_t size, Body body) {
  const std::int64_t i = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i < size) body(i);
}

template <class Body>
void LaunchForEach(std::int64_t size, cudaStream_t stream, Body body) {
  ForEachKernel<<<CeilDiv(size, kThreads), kThreads, 0, stream>>>(size, body);
  CheckLaunch("Cholesky conversion");
}

// One block for each column.
template <class Real>
__global__ void LoadMatrixKernel(const LibraryFactor<Real> factor,
                                 const MatrixView matrix, double shift) {
  const std::int64_t j = blockIdx.x;
#pragma unroll 4
  for (std::int64_t i = j + threadIdx.x; i < matrix.size; i += kThreads) {
    double value = __ldg(matrix.values + j * matrix.leading_dimension + i);
    if (factor.scale != nullptr)
      value = value * factor.scale[i] * factor.scale[j];
    factor.values[j * factor.leading_dimension + i] =
        static_cast<Real>(i == j ? value + shift : value);
  }
}

// Each entry of patch (I, J) is read once and used twice:
//
//   partial[J][rows of I] = A(I, J) x(J),  partial[I][rows of J] = A(I, J)'
//   x(I).
//
// A warp takes every eighth group of columns, and a lane every 32nd row. With
// kIsEdge, the patch crosses the diagonal or the last row. Bound by memory
// bandwidth.
template <bool kIsEdge>
__device__ void MultiplyPatch(const MatrixView& matrix, const double* x,
                              int patch_row, int patch_column,
                              double (&by_warp)[kWarps][kPatchSize],
                              double (&by_column)[kPatchSize]) {
  const int size = static_cast<int>(matrix.size);
  const int lane = threadIdx.x % kLanes;
  const int warp = threadIdx.x / kLanes;
  const int first_row = patch_row * kPatchSize + lane;
  double x_rows[kRowsPerLane];
  double row_sums[kRowsPerLane] = {};
#pragma unroll
  for (int r = 0; r < kRowsPerLane; ++r)
    x_rows[r] = x[min(first_row + r * kLanes, size - 1)];

#pragma unroll 1
  for (int group = warp * kColumnsAtOnce; group < kPatchSize;
       group += kWarps * kColumnsAtOnce) {
    const int first_column = patch_column * kPatchSize + group;
    double entries[kColumnsAtOnce][kRowsPerLane];
#pragma unroll
    for (int c = 0; c < kColumnsAtOnce; ++c) {
      const double* column =
          matrix.values + (first_column + c) * matrix.leading_dimension;
#pragma unroll
      for (int r = 0; r < kRowsPerLane; ++r) {
        const int row = first_row + r * kLanes;
        const bool is_stored =
            !kIsEdge || (row < size && row >= first_column + c);
        entries[c][r] = is_stored ? __ldcs(column + row) : 0.0;
      }
    }
#pragma unroll
    for (int c = 0; c < kColumnsAtOnce; ++c) {
      const double x_column = x[min(first_column + c, size - 1)];
      double sum = 0.0;
#pragma unroll
      for (int r = 0; r < kRowsPerLane; ++r) {
        row_sums[r] += entries[c][r] * x_column;
        if (!kIsEdge || first_row + r * kLanes != first_column + c)
          sum += entries[c][r] * x_rows[r];
      }
#pragma unroll
      for (int mask = 1; mask < kLanes; mask *= 2)
        sum += __shfl_xor_sync(~0U, sum, mask);
      if (lane == 0) by_column[group + c] = sum;
    }
  }
#pragma unroll
  for (int r = 0; r < kRowsPerLane; ++r)
    by_warp[warp][lane + r * kLanes] = row_sums[r];
}

__global__ void __launch_bounds__(kThreads, 2)
    MultiplyPatchesKernel(const MatrixView matrix, const double* x,
                          const CgState* cg, double* partial) {
  const int row = blockIdx.x;
  const int column = blockIdx.y;
  if (column > row || !cg->running()) return;
  __shared__ double by_warp[kWarps][kPatchSize];
  __shared__ double by_column[kPatchSize];
  if (row == column || row == gridDim.x - 1) {
    MultiplyPatch<true>(matrix, x, row, column, by_warp, by_column);
  } else {
    MultiplyPatch<false>(matrix, x, row, column, by_warp, by_column);
  }
  __syncthreads();
  const auto part = [&](std::int64_t source, int target) -> double& {
    return partial[(source * gridDim.x + target) * kPatchSize + threadIdx.x];
  };
  double sum = row == column ? by_column[threadIdx.x] : 0.0;
#pragma unroll
  for (int warp = 0; warp < kWarps; ++warp) sum += by_warp[warp][threadIdx.x];
  part(column, row) = sum;
  if (row != column) part(row, column) = by_column[threadIdx.x];
}

__device__ double Magnitude(const CgState* cg) {
  return cg != nullptr ? cg->residual_norm : 1.0;
}

}  // namespace

void LaunchComputeScale(const MatrixView& matrix, double* scale,
                        cudaStream_t stream) {
  LaunchForEach(matrix.size, stream, [=] __device__(std::int64_t i) {
    scale[i] = rsqrt(matrix.values[i * matrix.leading_dimension + i]);
  });
}

std::int64_t SymmetricProductWorkspaceEntries(std::int64_t size) {
  return CeilDiv(size, kPatchSize) * RoundUp(size, kPatchSize);
}

void LaunchSymmetricProduct(const MatrixView& matrix, const double* x,
                            double* y, const CgState* cg, double* workspace,
                            cudaStream_t stream) {
  const auto patches = static_cast<int>(CeilDiv(matrix.size, kPatchSize));
  MultiplyPatchesKernel<<<dim3(patches, patches), kThreads, 0, stream>>>(
      matrix, x, cg, workspace);
  CheckLaunch("symmetric product");
  LaunchForEach(matrix.size, stream, [=] __device__(std::int64_t i) {
    if (!cg->running()) return;
    double sum = 0.0;
#pragma unroll 16
    for (std::int64_t source = 0; source < patches; ++source)
      sum += workspace[source * patches * kPatchSize + i];
    y[i] = sum;
  });
}

template <class Real>
void LibraryFactor<Real>::LaunchLoadMatrix(const MatrixView& matrix,
                                           double shift,
                                           cudaStream_t stream) const {
  LoadMatrixKernel<<<size, kThreads, 0, stream>>>(*this, matrix, shift);
  CheckLaunch("Cholesky conversion");
}

template <class Real>
void LibraryFactor<Real>::LaunchCheckPivots(const int* info,
                                            cudaStream_t stream) const {
  const LibraryFactor factor = *this;
  LaunchForEach(size, stream, [=] __device__(std::int64_t i) {
    if (*info != 0 ||
        !isfinite(factor.values[i * factor.leading_dimension + i])) {
      *factor.failed = 1;
    }
  });
}

template <class Real>
void LibraryFactor<Real>::LaunchLoadVector(const double* rhs, const CgState* cg,
                                           Real* vector,
                                           cudaStream_t stream) const {
  const double* weights = scale;
  LaunchForEach(size, stream, [=] __device__(std::int64_t i) {
    const double weight = weights != nullptr ? weights[i] : 1.0;
    vector[i] = static_cast<Real>(rhs[i] * weight / Magnitude(cg));
  });
}

template <class Real>
void LibraryFactor<Real>::LaunchStoreVector(const Real* vector,
                                            const CgState* cg, double* solution,
                                            cudaStream_t stream) const {
  const LibraryFactor factor = *this;
  LaunchForEach(size, stream, [=] __device__(std::int64_t i) {
    if (cg != nullptr && !cg->running()) return;
    const double weight = factor.scale != nullptr ? factor.scale[i] : 1.0;
    solution[i] = vector[i] * weight * Magnitude(cg);
    if (!isfinite(solution[i])) *factor.failed = 1;
  });
}

template struct LibraryFactor<float>;
template struct LibraryFactor<double>;

}  // namespace ceres_gpu::internal
