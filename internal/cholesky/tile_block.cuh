// What a thread block that holds one tile in its registers does as a whole.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_TILE_BLOCK_CUH_
#define CERES_GPU_INTERNAL_CHOLESKY_TILE_BLOCK_CUH_

#include <cuda_pipeline_primitives.h>

#include "cholesky/tile_exchange.cuh"
#include "cholesky/tile_formats.cuh"

namespace ceres_gpu::internal {

inline constexpr int kTileThreads = kWarpsPerTile * kLanes;

// Makes what the block has written visible, and then the counter's new value.
__device__ __forceinline__ void Publish(int* counter, int value) {
  __syncthreads();
  if (threadIdx.x == 0) StoreRelease(counter, value);
}

// Thread 0's value, for the whole block. Shared memory is free afterwards.
__device__ __forceinline__ int Broadcast(int value) {
  __shared__ int slot;
  __syncthreads();
  if (threadIdx.x == 0) slot = value;
  __syncthreads();
  return slot;
}

// The first of the thread's two rows within a tile, and of its columns.
__device__ __forceinline__ int ThreadRow() {
  return threadIdx.x / kLanes * 2 * kBlockSize + threadIdx.x % kLanes / 4;
}
__device__ __forceinline__ int ThreadColumn() { return threadIdx.x % 4 * 2; }

__device__ __forceinline__ void SetNegatedIdentity(WarpRows& rows) {
#pragma unroll
  for (int c = 0; c < kBlocksPerSide; ++c) {
    const int offset = ThreadRow() - ThreadColumn() - c * kBlockSize;
    const auto entry = [&](int at) { return offset == at ? -1.0 : 0.0; };
    rows[c] = {{entry(0), entry(1)},
               {entry(-kBlockSize), entry(1 - kBlockSize)}};
  }
}

template <int kWords>
__device__ __forceinline__ void StartCopy(const void* global, void* shared) {
  static_assert(kWords % kTileThreads == 0);
#pragma unroll
  for (int word = 0; word < kWords; word += kTileThreads) {
    __pipeline_memcpy_async(
        static_cast<uint4*>(shared) + word + threadIdx.x,
        static_cast<const uint4*>(global) + word + threadIdx.x, sizeof(uint4));
  }
}

template <typename Format>
using PackedRows = uint4[2][kStripsPerTile<Format>];

// Packs the warp's rows and writes them to `tile`.
template <typename Format, typename Pack>
__device__ __forceinline__ void StoreTile(const WarpRows& rows, Pack pack,
                                          uint4* tile,
                                          PackedRows<Format>& words) {
  tile += threadIdx.x / kLanes * 2 * kLanes + threadIdx.x % kLanes;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
#pragma unroll
    for (int strip = 0; strip < kStripsPerTile<Format>; ++strip) {
      double2 pairs[Format::kBlocksPerWord];
#pragma unroll
      for (int b = 0; b < Format::kBlocksPerWord; ++b) {
        const Fragment& fragment = rows[strip * Format::kBlocksPerWord + b];
        pairs[b] = half == 0 ? fragment.top : fragment.bottom;
      }
      words[half][strip] = pack(pairs);
      tile[strip * kStripWords + half * kLanes] = words[half][strip];
    }
  }
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_TILE_BLOCK_CUH_
