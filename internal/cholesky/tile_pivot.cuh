// The FP64 arithmetic that finishes a tile held in the registers of four warps:
// the Cholesky factorisation of a diagonal tile, and the triangular solve of a
// tile below it. Both go 8 columns at a time on tensor cores. Tensor cores only
// add, so both take their tile negated.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_TILE_PIVOT_CUH_
#define CERES_GPU_INTERNAL_CHOLESKY_TILE_PIVOT_CUH_

#include <cfloat>

#include "cholesky/tile_formats.cuh"

namespace ceres_gpu::internal {

// A factored diagonal tile, in row-major 8 x 8 blocks.
struct PivotBlocks {
  static constexpr int kNumLower = kBlocksPerSide * (kBlocksPerSide + 1) / 2;

  // The blocks of a block column follow each other.
  static __device__ constexpr int Index(int row, int column) {
    return column * (2 * kBlocksPerSide - column - 1) / 2 + row;
  }

  double2 lower[kNumLower][kLanes];
  double2 negated_inverse[kBlocksPerSide][kLanes];
};
static_assert(sizeof(PivotBlocks) == kPivotBlockEntries * sizeof(double));

// The hardware's estimate and one cubic correction. Unlike rsqrt(), it has no
// branch, so the compiler can fill its latency with other columns' work.
__device__ __forceinline__ double ReciprocalRoot(double value) {
  double root;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(root) : "d"(value));
  const double error = fma(-value, root * root, 1.0);
  return fma(fma(error, 0.375, 0.5), error * root, root);
}

// row = row chol(block)^-T. Every thread factors the whole 8 x 8 block for
// itself: that costs less than one exchange between threads for each pivot.
// Returns whether all pivots were positive and finite.
__device__ __forceinline__ bool SubstituteRow(const double* block,
                                              double (&row)[kBlockSize]) {
  double l[kBlockSize][kBlockSize];
#pragma unroll
  for (int i = 0; i < kBlockSize; ++i) {
#pragma unroll
    for (int j = 0; j <= i; ++j) l[i][j] = block[i * kBlockSize + j];
  }
  bool positive = true;
#pragma unroll
  for (int k = 0; k < kBlockSize; ++k) {
    const double inverse = ReciprocalRoot(l[k][k]);
    // Any other pivot gives NaN.
    positive &= inverse > 0.0;
    row[k] *= inverse;
#pragma unroll
    for (int i = k + 1; i < kBlockSize; ++i) {
      l[i][k] *= inverse;
      row[i] -= row[k] * l[i][k];
#pragma unroll
      for (int j = k + 1; j <= i; ++j) l[i][j] -= l[i][k] * l[j][k];
    }
  }
  return positive;
}

// pivot = chol(-rows), by the whole thread block; `strip` is shared scratch of
// kStripWords words. For each block column, thread r < 64 substitutes row r and
// 8 more threads substitute the identity, for the inverse. Bound by the latency
// of 64 dependent reciprocal roots. The loop stays rolled, with the columns
// moving through the registers, as this code is seldom in the instruction
// cache.
__device__ __forceinline__ void FactorDiagonalTile(WarpRows& rows,
                                                   double2* strip,
                                                   PivotBlocks& pivot,
                                                   int* failed) {
  const int thread = threadIdx.x;
  const int lane = thread % kLanes;
  const int top = thread / kLanes * 2;
  const int row_in_block = thread % kBlockSize;
  const bool inverts = thread >= kTileSize;
#pragma unroll 1
  for (int c = 0; c < kBlocksPerSide; ++c) {
    strip[top * kLanes + lane] = {-rows[0].top.x, -rows[0].top.y};
    strip[(top + 1) * kLanes + lane] = {-rows[0].bottom.x, -rows[0].bottom.y};
    __syncthreads();
    if (thread >= c * kBlockSize && thread < kTileSize + kBlockSize) {
      const auto* entries = reinterpret_cast<const double*>(strip);
      double row[kBlockSize];
#pragma unroll
      for (int k = 0; k < kBlockSize; ++k) {
        const double entry = entries[thread % kTileSize * kBlockSize + k];
        row[k] = !inverts ? entry : k == row_in_block ? -1.0 : 0.0;
      }
      if (!SubstituteRow(entries + c * kBlockSize * kBlockSize, row)) {
        *failed = 1;
      }
      if (inverts) {
        auto* inverse = reinterpret_cast<double*>(pivot.negated_inverse[c]);
#pragma unroll
        for (int k = 0; k < kBlockSize; ++k) {
          inverse[k * kBlockSize + row_in_block] = row[k];
        }
      } else {
        double2* out = pivot.lower[PivotBlocks::Index(thread / kBlockSize, c)] +
                       row_in_block * kBlockSize / 2;
        const int last = thread - c * kBlockSize;
#pragma unroll
        for (int k = 0; k < kBlockSize; k += 2) {
          out[k / 2] = {k <= last ? row[k] : 0.0, k < last ? row[k + 1] : 0.0};
        }
      }
    }
    __syncthreads();
    if (top + 1 > c) {
      // Blocks above the diagonal are never used, whatever they receive.
      const Fragment solved = {
          pivot.lower[PivotBlocks::Index(top, c)][lane],
          pivot.lower[PivotBlocks::Index(top + 1, c)][lane]};
#pragma unroll
      for (int d = 1; d < kBlocksPerSide; ++d) {
        if (c + d <= top + 1) {
          rows[d - 1] = MultiplyAdd(
              solved, pivot.lower[PivotBlocks::Index(c + d, c)][lane], rows[d]);
        }
      }
    }
  }
}

// rows = -rows pivot^-T, by each warp alone. Multiplying by the inverse of an
// 8 x 8 block loses as many digits as that block is ill-conditioned. With
// kCorrect, one step of refinement wins them back.
template <bool kCorrect>
__device__ __forceinline__ void SolveTile(const PivotBlocks& pivot,
                                          WarpRows& rows) {
  const int lane = threadIdx.x % kLanes;
#pragma unroll
  for (int c = 0; c < kBlocksPerSide; ++c) {
    const double2 inverse = pivot.negated_inverse[c][lane];
    Fragment solved = MultiplyAdd(rows[c], inverse, Fragment{});
    if constexpr (kCorrect) {
      const Fragment residual = MultiplyAdd(
          solved, pivot.lower[PivotBlocks::Index(c, c)][lane], rows[c]);
      solved = MultiplyAdd(residual, inverse, solved);
    }
    rows[c] = solved;
#pragma unroll
    for (int d = c + 1; d < kBlocksPerSide; ++d) {
      rows[d] = MultiplyAdd(solved, pivot.lower[PivotBlocks::Index(d, c)][lane],
                            rows[d]);
    }
  }
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_TILE_PIVOT_CUH_
