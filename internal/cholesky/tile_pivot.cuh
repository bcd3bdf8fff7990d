// The FP64 arithmetic that finishes a tile held in the registers of four warps:
// the Cholesky factorisation of a diagonal tile, and the triangular solve of a
// tile below it. Both go 8 columns at a time on tensor cores. Tensor cores only
// add, so both take their tile negated.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_TILE_PIVOT_CUH_
#define CERES_GPU_INTERNAL_CHOLESKY_TILE_PIVOT_CUH_

#include "cholesky/tile_exchange.cuh"
#include "cholesky/tile_formats.cuh"

namespace ceres_gpu::internal {

// A factored diagonal tile, in row-major 8 x 8 blocks. Each block column has
// the negated inverse of its diagonal block, and then its blocks from that one
// down.
struct PivotBlocks {
  static __device__ constexpr int Inverse(int column) {
    return column * (2 * kBlocksPerSide + 3 - column) / 2;
  }
  static __device__ constexpr int Lower(int row, int column) {
    return Inverse(column) + 1 + row - column;
  }
  static constexpr int kNumBlocks = kBlocksPerSide * (kBlocksPerSide + 3) / 2;

  double2 blocks[kNumBlocks][kLanes];
};

struct DiagonalExchange {
  double2 partial[kBlocksPerSide][kStripWords];  // Negated.
  PivotBlocks pivot;
};
static_assert(sizeof(DiagonalExchange) ==
              kDiagonalExchangeEntries * sizeof(double));

__device__ __forceinline__ DiagonalExchange& ExchangeOf(
    const TileMatrix& factor, int row) {
  return reinterpret_cast<DiagonalExchange*>(factor.diagonal_exchange)[row];
}

// The hardware's estimate and one cubic correction. Unlike rsqrt(), it has no
// branch, so the compiler can fill its latency with other work. It gives NaN
// for a value that is not positive, normal and finite.
__device__ __forceinline__ double ReciprocalRoot(double value) {
  double root;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(root) : "d"(value));
  const double error = fma(-value, root * root, 1.0);
  return fma(fma(error, 0.375, 0.5), error * root, root);
}

// row = row chol(block)^-T in each lane, where the rows of lanes 0 to 7 are the
// 8 x 8 block. Returns whether all its pivots were positive and finite. Entries
// are exchanged before they are scaled, and every lane forms the next pivot for
// itself, which takes the exchanges off the chain of roots.
__device__ __forceinline__ bool SubstituteRow(double (&row)[kBlockSize]) {
  double pivot = __shfl_sync(~0U, row[0], 0);
  double inverse = 0.0;
#pragma unroll
  for (int k = 0; k < kBlockSize; ++k) {
    inverse = ReciprocalRoot(pivot);
    const double unscaled = row[k];
    row[k] *= inverse;
#pragma unroll
    for (int j = k + 1; j < kBlockSize; ++j) {
      const double l = __shfl_sync(~0U, unscaled, j) * inverse;
      if (j == k + 1) pivot = fma(-l, l, __shfl_sync(~0U, row[j], j));
      row[j] = fma(-row[k], l, row[j]);
    }
  }
  return inverse > 0.0;  // A NaN reaches all later pivots.
}

// Block column c of `pivot` from the same of the tile, row-major in `strip`.
// Each of three warps has the diagonal block in its first 8 lanes. The other
// lanes take a block of the identity, for the inverse, and the blocks below.
__device__ __forceinline__ void FactorBlockColumn(const double2* strip, int c,
                                                  PivotBlocks& pivot,
                                                  int* failed) {
  constexpr int kPairs = kBlockSize / 2;
  const int quarter = threadIdx.x % kLanes / kBlockSize;
  const int first = threadIdx.x / kLanes * 3;
  if (c + first >= kBlocksPerSide) return;
  const int i = threadIdx.x % kBlockSize;
  const bool inverts = first == 0 && quarter == 1;
  const int block = quarter == 0 ? c : c + first + quarter - 1;
  const double2* in =
      strip + min(block, kBlocksPerSide - 1) * kLanes + i * kPairs;
  double row[kBlockSize];
#pragma unroll
  for (int k = 0; k < kBlockSize; k += 2) {
    const double2 pair = in[k / 2];
    row[k] = !inverts ? pair.x : k == i ? -1.0 : 0.0;
    row[k + 1] = !inverts ? pair.y : k + 1 == i ? -1.0 : 0.0;
  }
  if (!SubstituteRow(row)) *failed = 1;
  if (inverts) {
    auto* out =
        reinterpret_cast<double*>(pivot.blocks[PivotBlocks::Inverse(c)]);
#pragma unroll
    for (int k = 0; k < kBlockSize; ++k) out[k * kBlockSize + i] = row[k];
  } else if (quarter == 0 ? first == 0 : block < kBlocksPerSide) {
    double2* out = pivot.blocks[PivotBlocks::Lower(block, c)] + i * kPairs;
    const int last = quarter == 0 ? i : kBlockSize;
#pragma unroll
    for (int k = 0; k < kBlockSize; k += 2)
      out[k / 2] = {k <= last ? row[k] : 0.0, k < last ? row[k + 1] : 0.0};
  }
}

// By one warp.
__device__ __forceinline__ void SendPivotColumn(const PivotBlocks& pivot, int c,
                                                PivotBlocks& published) {
  const int lane = threadIdx.x % kLanes;
#pragma unroll 3
  for (int b = PivotBlocks::Inverse(c); b < PivotBlocks::Inverse(c + 1); ++b)
    Send(pivot.blocks[b][lane], &published.blocks[b][lane]);
}

// pivot = chol(-rows), by the whole thread block, and each block column is sent
// to `published` as soon as it is done. `strip` is shared scratch of
// kStripWords words. The last thread, which is idle then, calls
// `after_first_barrier`.
//
// Bound by the latency of 64 dependent roots. Only the next block column's
// update is on that chain; the others, most of which belong to the last warps,
// overlap with the first warps' substitution. The loop stays rolled, with the
// columns moving through the registers, as this code is seldom in the
// instruction cache.
template <typename Action>
__device__ __forceinline__ void FactorDiagonalTile(
    WarpRows& rows, double2* strip, PivotBlocks& pivot, PivotBlocks& published,
    int* failed, Action after_first_barrier) {
  const int lane = threadIdx.x % kLanes;
  const int top = threadIdx.x / kLanes * 2;
  const bool is_last_warp = top == kBlocksPerSide - 2;
  const auto block = [&](int row, int column) {
    return pivot.blocks[PivotBlocks::Lower(row, column)][lane];
  };
  Fragment current = rows[0];
  Fragment solved = {};
#pragma unroll
  for (int d = 1; d < kBlocksPerSide; ++d) rows[d - 1] = rows[d];
#pragma unroll 1
  for (int c = 0; c < kBlocksPerSide; ++c) {
    strip[top * kLanes + lane] = {-current.top.x, -current.top.y};
    strip[(top + 1) * kLanes + lane] = {-current.bottom.x, -current.bottom.y};
    __syncthreads();
    if (c == 0) {
      if (threadIdx.x == kWarpsPerTile * kLanes - 1) after_first_barrier();
    } else {
      if (is_last_warp) SendPivotColumn(pivot, c - 1, published);
      if (c <= top) {
#pragma unroll
        for (int d = 1; d < kBlocksPerSide - 1; ++d) {
          if (c + d > top + 1) break;
          rows[d - 1] = MultiplyAdd(solved, block(c + d, c - 1), rows[d]);
        }
      }
    }
    FactorBlockColumn(strip, c, pivot, failed);
    __syncthreads();
    if (c <= top) {
      solved = {block(top, c), block(top + 1, c)};
      current = MultiplyAdd(solved, block(c + 1, c), rows[0]);
    }
  }
  if (is_last_warp) SendPivotColumn(pivot, kBlocksPerSide - 1, published);
}

// Copies to `pivot` the block columns of `published` from `begin` on that are
// complete, by the whole thread block, and returns where those end.
__device__ __forceinline__ int ReceivePivotColumns(const PivotBlocks& published,
                                                   int begin,
                                                   PivotBlocks& pivot) {
  constexpr int kBlocksPerWarp = PivotBlocks::kNumBlocks / kWarpsPerTile;
  __shared__ int first_pending[kWarpsPerTile];
  const int lane = threadIdx.x % kLanes;
  const int warp = threadIdx.x / kLanes;
  const int first_block = PivotBlocks::Inverse(begin);
  double2 pairs[kBlocksPerWarp] = {};
#pragma unroll
  for (int b = 0; b < kBlocksPerWarp; ++b) {
    const int block = b * kWarpsPerTile + warp;
    if (block >= first_block) pairs[b] = Peek(&published.blocks[block][lane]);
  }
  __syncthreads();
  int pending = PivotBlocks::kNumBlocks;
#pragma unroll
  for (int b = kBlocksPerWarp - 1; b >= 0; --b) {
    const int block = b * kWarpsPerTile + warp;
    if (block >= first_block) pivot.blocks[block][lane] = pairs[b];
    if (IsPending(pairs[b])) pending = block;
  }
#if __CUDA_ARCH__ >= 800
  pending = __reduce_min_sync(~0U, pending);
#endif
  if (lane == 0) first_pending[warp] = pending;
  __syncthreads();
  for (const int block : first_pending) pending = min(pending, block);
  int end = 0;
#pragma unroll
  for (int c = 1; c <= kBlocksPerSide; ++c)
    end += PivotBlocks::Inverse(c) <= pending ? 1 : 0;
  return end;
}

// Block columns [begin, end) of rows = -rows pivot^-T, by each warp alone.
// Multiplying by the inverse of an 8 x 8 block loses as many digits as that
// block is ill-conditioned. With kCorrect, one step of refinement wins them
// back.
template <bool kCorrect>
__device__ __forceinline__ void SolveColumns(const PivotBlocks& pivot,
                                             int begin, int end,
                                             WarpRows& rows) {
  const auto block = [&](int index) {
    return pivot.blocks[index][threadIdx.x % kLanes];
  };
#pragma unroll
  for (int c = 0; c < kBlocksPerSide; ++c) {
    if (c < begin || c >= end) continue;
    const double2 inverse = block(PivotBlocks::Inverse(c));
    Fragment solved = MultiplyAdd(rows[c], inverse, Fragment{});
    if constexpr (kCorrect) {
      const Fragment residual =
          MultiplyAdd(solved, block(PivotBlocks::Lower(c, c)), rows[c]);
      solved = MultiplyAdd(residual, inverse, solved);
    }
    rows[c] = solved;
#pragma unroll
    for (int d = c + 1; d < kBlocksPerSide; ++d)
      rows[d] = MultiplyAdd(solved, block(PivotBlocks::Lower(d, c)), rows[d]);
  }
}

// The lower triangle of square += X X', for block columns [begin, end) of rows
// as X, by the whole thread block. `strips` is shared scratch.
__device__ __forceinline__ void AddSquareOfColumns(
    const WarpRows& rows, int begin, int end,
    double2 (&strips)[kBlocksPerSide][kStripWords], WarpRows& square) {
  const int lane = threadIdx.x % kLanes;
  const int top = threadIdx.x / kLanes * 2;
#pragma unroll
  for (int c = 0; c < kBlocksPerSide; ++c) {
    if (c < begin || c >= end) continue;
    strips[c][top * kLanes + lane] = rows[c].top;
    strips[c][(top + 1) * kLanes + lane] = rows[c].bottom;
  }
  __syncthreads();
#pragma unroll 1
  for (int c = begin; c < end; ++c) {
    const double2* strip = strips[c] + lane;
    const Fragment left = {strip[top * kLanes], strip[(top + 1) * kLanes]};
#pragma unroll
    for (int d = 0; d < kBlocksPerSide; ++d) {
      if (d <= top + 1)
        square[d] = MultiplyAdd(left, strip[d * kLanes], square[d]);
    }
  }
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_TILE_PIVOT_CUH_
