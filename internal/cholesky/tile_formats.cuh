// How a tile of the factor is stored and multiplied, in FP64 and in split FP16.
//
// Tensor cores spread an 8 x 8 block over a warp: lane l holds entries 2l and
// 2l + 1 of the row-major block. A tile is a row of strips of 64 rows, and a
// strip is 8 row blocks of 32 16-byte words, one for each lane. A word holds a
// lane's share of one FP64 block, or of the high and the low halves of two
// split blocks. So every access, in global or shared memory, is 16 bytes wide,
// coalesced and free of bank conflicts, and results need no shuffle to become
// operands.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_TILE_FORMATS_CUH_
#define CERES_GPU_INTERNAL_CHOLESKY_TILE_FORMATS_CUH_

#include <cuda_fp16.h>

#include <cstdint>

#include "cholesky/tile_kernels.h"

namespace ceres_gpu::internal {

inline constexpr int kLanes = 32;
inline constexpr int kBlockSize = 8;
inline constexpr int kBlocksPerSide = kTileSize / kBlockSize;
inline constexpr int kWarpsPerTile = kBlocksPerSide / 2;
inline constexpr int kStripWords = kBlocksPerSide * kLanes;
// The factorisation moves tiles through shared memory two strips at a time.
inline constexpr int kStageWords = 2 * kStripWords;

// A lane's share of two blocks, one above the other.
struct Fragment {
  double2 top;
  double2 bottom;
};

// A lane's share of 16 rows of a tile.
using WarpRows = Fragment[kBlocksPerSide];

template <typename To, typename From>
__device__ __forceinline__ To BitCast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

// c + a b'.
__device__ __forceinline__ Fragment MultiplyAdd(const Fragment& a, double2 b,
                                                Fragment c) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, "
      "{%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(c.top.x), "+d"(c.top.y), "+d"(c.bottom.x), "+d"(c.bottom.y)
      : "d"(a.top.x), "d"(a.bottom.x), "d"(a.top.y), "d"(a.bottom.y), "d"(b.x),
        "d"(b.y));
#elif __CUDA_ARCH__ >= 800
  const auto quarter = [](double left, double right, double2& sum) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, "
        "{%0,%1};"
        : "+d"(sum.x), "+d"(sum.y)
        : "d"(left), "d"(right));
  };
  quarter(a.top.x, b.x, c.top);
  quarter(a.bottom.x, b.x, c.bottom);
  quarter(a.top.y, b.y, c.top);
  quarter(a.bottom.y, b.y, c.bottom);
#endif
  return c;
}

// c += a b' for two blocks by two in FP16: each uint2 is a row of two blocks.
__device__ __forceinline__ void MultiplyAdd(uint2 a_top, uint2 a_bottom,
                                            uint2 b, float4& c) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, "
      "{%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c.x), "+f"(c.y), "+f"(c.z), "+f"(c.w)
      : "r"(a_top.x), "r"(a_bottom.x), "r"(a_top.y), "r"(a_bottom.y), "r"(b.x),
        "r"(b.y));
#endif
}

// Both formats offer the same members:
//
//   Real                 the type that triangular solves compute in
//   kBlocksPerWord       how many blocks along a row a word covers
//   kEntryScale          stored entry / true entry, below the diagonal tiles
//   Pack, Unpack         words of the tiles below the diagonal
//   PackInverse, UnpackInverse   words of the diagonal tiles
//   Accumulator          adds products of stages to a warp's rows; `a` points
//                        at the lane's word in the warp's first row block, and
//                        `b` at its word in the stage's first
struct Fp64Format {
  using Real = double;
  static constexpr int kBlocksPerWord = 1;
  static constexpr Real kEntryScale = 1.0;

  static __device__ uint4 Pack(const double2* pairs) {
    return BitCast<uint4>(pairs[0]);
  }
  static __device__ void Unpack(uint4 word, Real* entries) {
    const auto pair = BitCast<double2>(word);
    entries[0] = pair.x;
    entries[1] = pair.y;
  }
  static __device__ uint4 PackInverse(const double2* pairs) {
    return Pack(pairs);
  }
  static __device__ void UnpackInverse(uint4 word, Real* entries) {
    Unpack(word, entries);
  }

  struct Accumulator {
    __device__ void AddStage(const uint4* a, const uint4* b, WarpRows& rows) {
#pragma unroll
      for (int strip = 0; strip < kStageWords; strip += kStripWords) {
        const Fragment left = {BitCast<double2>(a[strip]),
                               BitCast<double2>(a[strip + kLanes])};
#pragma unroll
        for (int c = 0; c < kBlocksPerSide; ++c) {
          const uint4 right = b[strip + c * kLanes];
          rows[c] = MultiplyAdd(left, BitCast<double2>(right), rows[c]);
        }
      }
    }
    __device__ void Finish(WarpRows& /*rows*/) {}
  };
};

struct SplitFp16Format {
  using Real = float;
  static constexpr int kBlocksPerWord = 2;
  static constexpr Real kEntryScale = kSplitScale;

  static __device__ uint2 High(uint4 word) { return {word.x, word.y}; }
  static __device__ uint2 Low(uint4 word) { return {word.z, word.w}; }

  static __device__ uint4 Pack(const double2* pairs) {
    unsigned high[2];
    unsigned low[2];
#pragma unroll
    for (int b = 0; b < 2; ++b) {
      const float x = static_cast<float>(pairs[b].x) * kSplitScale;
      const float y = static_cast<float>(pairs[b].y) * kSplitScale;
      const __half2 rounded = __floats2half2_rn(x, y);
      high[b] = BitCast<unsigned>(rounded);
      low[b] = BitCast<unsigned>(__floats2half2_rn(x - __low2float(rounded),
                                                   y - __high2float(rounded)));
    }
    return {high[0], high[1], low[0], low[1]};
  }
  static __device__ void Unpack(uint4 word, Real* entries) {
    const unsigned high[2] = {word.x, word.y};
    const unsigned low[2] = {word.z, word.w};
#pragma unroll
    for (int b = 0; b < 2; ++b) {
      const float2 large = __half22float2(BitCast<__half2>(high[b]));
      const float2 small = __half22float2(BitCast<__half2>(low[b]));
      entries[2 * b] = large.x + small.x;
      entries[2 * b + 1] = large.y + small.y;
    }
  }
  // An inverse can exceed FP16's range, so it is kept in FP32.
  static __device__ uint4 PackInverse(const double2* pairs) {
    return BitCast<uint4>(make_float4(
        static_cast<float>(pairs[0].x), static_cast<float>(pairs[0].y),
        static_cast<float>(pairs[1].x), static_cast<float>(pairs[1].y)));
  }
  static __device__ void UnpackInverse(uint4 word, Real* entries) {
    memcpy(entries, &word, sizeof(word));
  }

  // Tensor cores truncate their sums, and over a long row that bias would act
  // as a shift far above 1e-6. So they sum one stage at a time, small terms
  // first, and ordinary FP32 additions do the rest.
  struct Accumulator {
    float4 sums[kBlocksPerSide] = {};

    __device__ void AddStage(const uint4* a, const uint4* b,
                             WarpRows& /*rows*/) {
      const uint4 top[2] = {a[0], a[kStripWords]};
      const uint4 bottom[2] = {a[kLanes], a[kStripWords + kLanes]};
#pragma unroll
      for (int c = 0; c < kBlocksPerSide; ++c) {
        const uint4 right[2] = {b[c * kLanes], b[kStripWords + c * kLanes]};
        float4 sum = {};
#pragma unroll
        for (int s = 0; s < 2; ++s) {
          MultiplyAdd(Low(top[s]), Low(bottom[s]), High(right[s]), sum);
          MultiplyAdd(High(top[s]), High(bottom[s]), Low(right[s]), sum);
        }
#pragma unroll
        for (int s = 0; s < 2; ++s) {
          MultiplyAdd(High(top[s]), High(bottom[s]), High(right[s]), sum);
        }
        sums[c].x += sum.x;
        sums[c].y += sum.y;
        sums[c].z += sum.z;
        sums[c].w += sum.w;
      }
    }
    __device__ void Finish(WarpRows& rows) {
      constexpr double kUnscale = 1.0 / (kSplitScale * kSplitScale);
#pragma unroll
      for (int c = 0; c < kBlocksPerSide; ++c) {
        rows[c].top.x += kUnscale * sums[c].x;
        rows[c].top.y += kUnscale * sums[c].y;
        rows[c].bottom.x += kUnscale * sums[c].z;
        rows[c].bottom.y += kUnscale * sums[c].w;
      }
    }
  };
};

template <typename Format>
inline constexpr int kStripsPerTile = kBlocksPerSide / Format::kBlocksPerWord;

template <typename Format>
inline constexpr int kTileWords = kStripsPerTile<Format>* kStripWords;

template <typename Format>
__device__ __forceinline__ uint4* TileAt(const TileMatrix& factor, int row,
                                         int column) {
  const std::int64_t index =
      std::int64_t{column} * (2 * factor.num_tile_rows - column - 1) / 2 + row;
  return static_cast<uint4*>(factor.tiles) + index * kTileWords<Format>;
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_TILE_FORMATS_CUH_
