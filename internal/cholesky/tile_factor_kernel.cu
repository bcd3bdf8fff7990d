// One kernel factors a whole panel, which may be the whole matrix:
//
//   T = A(i, j) - sum over k < j of L(i, k) L(j, k)'
//   L(i, j) = chol(T) if i = j, else T L(j, j)^-T.
//
// A thread block takes one tile at a time from a counter, holds T in registers
// and adds each product as soon as the counters of rows i and j show its
// operands. So the chain of diagonal tiles overlaps with all other work,
// without a launch or a grid-wide barrier for each step. A tile waits only for
// tiles that were handed out before it, so no number of resident blocks can
// deadlock, and each sum has a fixed order, so results repeat bit for bit.
//
// The chain takes a short cut. The block of tile (j, j) stops before its last
// product and sends T to the block of (j, j - 1). That block solves, squares
// and subtracts its own tile 8 columns at a time while L(j - 1, j - 1) is still
// being factored, and then factors T itself.
//
// Small matrices are bound by the chain, large ones by L2 bandwidth.

#include <cuda_pipeline_primitives.h>

#include <algorithm>
#include <type_traits>

#include "cholesky/tile_block.cuh"
#include "cholesky/tile_exchange.cuh"
#include "cholesky/tile_formats.cuh"
#include "cholesky/tile_kernels.h"
#include "cholesky/tile_pivot.cuh"
#include "platform/cuda_check.h"

namespace ceres_gpu::internal {
namespace {

// Two blocks of five stages fill the shared memory of an A100's multiprocessor.
constexpr int kStages = 5;
// This many tiles below a diagonal tile read it as it appears; the chain needs
// them within two steps. The others wait for its counter.
constexpr int kEagerTiles = 2;

union SharedMemory {
  uint4 stages[kStages][2][kStageWords];
  struct {
    PivotBlocks pivot;
    double2 strip[kStripWords];
    double2 strips[kBlocksPerSide][kStripWords];
  } finish;
};

struct TileIndex {
  int row;
  int column;
};

// Waits until two tile rows both have their tile in `column`, and returns the
// first column in which they may not.
__device__ int AwaitColumn(const int* row_progress, int first_row,
                           int second_row, int column) {
  int progress = 0;
  if (threadIdx.x < kLanes) {
    const int* counter =
        row_progress + (threadIdx.x == 0 ? first_row : second_row);
    do {
      progress = LoadAcquire(counter);
      progress = min(progress, __shfl_xor_sync(~0U, progress, 1));
    } while (__any_sync(~0U, progress < column));
  }
  return Broadcast(progress) + 1;
}

// The panel's own triangle comes first, as it holds the chain, and then the
// rectangle below it, both column by column. A diagonal tile leads the column
// to its left. Past the last job, column >= end.
__device__ TileIndex TileOfJob(int job, int num_tile_rows,
                               const TilePanel& panel) {
  const int columns = panel.end - panel.begin;
  const int triangle = columns * (columns + 1) / 2;
  if (job == 0) return {panel.begin, panel.begin};
  if (job < triangle) {
    // Counted from the last, the columns hold 1, 2, 3, ... places.
    const int from_end = triangle - job;
    const int back = static_cast<int>((sqrt(8.0 * from_end + 1.0) - 1.0) / 2);
    const int row = panel.end - 1 - (from_end - back * (back + 1) / 2);
    const int column = panel.end - 1 - back;
    return row == column ? TileIndex{row + 1, row + 1} : TileIndex{row, column};
  }
  const int rows_below = num_tile_rows - panel.end;
  if (rows_below == 0) return {panel.end, panel.end};
  return {panel.end + (job - triangle) % rows_below,
          panel.begin + (job - triangle) / rows_below};
}

// rows = what earlier panels take from the tile - the scaled, shifted tile of
// A.
template <bool kScaled>
__device__ void LoadNegatedTile(const TileMatrix& factor,
                                const TilePanel& panel, TileIndex tile,
                                WarpRows& rows) {
  const int first_row = tile.row * kTileSize + ThreadRow();
  const int first_column = tile.column * kTileSize + ThreadColumn();
  const int size = static_cast<int>(factor.size);
  // Padding reads the last row instead, so that no load hides behind a branch
  // and all are in flight together.
  const auto entry = [&](int row, int column) {
    const int i = min(row, size - 1);
    const int j = min(column, i);
    double value =
        __ldg(panel.matrix.values + j * panel.matrix.leading_dimension + i);
    if constexpr (kScaled) {
      value = value * __ldg(factor.scale + i) *
              __ldg(factor.scale + min(column, size - 1));
    }
    const double padding = row == column ? -1.0 : 0.0;
    return row < size && column <= row
               ? fma(padding * panel.shift, value, -value)
               : padding;
  };
#pragma unroll
  for (int c = 0; c < kBlocksPerSide; ++c) {
    const int column = first_column + c * kBlockSize;
    rows[c].top = {entry(first_row, column), entry(first_row, column + 1)};
    rows[c].bottom = {entry(first_row + kBlockSize, column),
                      entry(first_row + kBlockSize, column + 1)};
  }
  if (!kScaled || panel.update == nullptr) return;
  const int origin = panel.begin * kTileSize;
  const float* update =
      panel.update +
      static_cast<std::int64_t>(first_row - origin) * panel.update_stride +
      (first_column - origin);
#pragma unroll
  for (int c = 0; c < kBlocksPerSide; ++c) {
    const float* at = update + c * kBlockSize;
    const float2 top = __ldcs(reinterpret_cast<const float2*>(at));
    const float2 bottom = __ldcs(
        reinterpret_cast<const float2*>(at + kBlockSize * panel.update_stride));
    rows[c].top.x += top.x;
    rows[c].top.y += top.y;
    rows[c].bottom.x += bottom.x;
    rows[c].bottom.y += bottom.y;
  }
}

// rows += L(i, k) L(j, k)' for the panel's columns k < j, less the last if i =
// j.
template <typename Format>
__device__ void AddProducts(const TileMatrix& factor, const TilePanel& panel,
                            TileIndex tile, SharedMemory& shared,
                            WarpRows& rows) {
  constexpr int kStagesPerTile = kTileWords<Format> / kStageWords;
  const int lane = threadIdx.x % kLanes;
  const int warp_word = threadIdx.x / kLanes * 2 * kLanes + lane;
  // A diagonal tile's two operands are the same.
  const int right = tile.row == tile.column ? 0 : 1;
  typename Format::Accumulator accumulator;
  const int last_end = tile.column - 1 + right;
  for (int begin = panel.begin; begin < last_end;) {
    const int end = min(last_end, AwaitColumn(panel.row_progress, tile.row,
                                              tile.column, begin));
    const int num_stages = (end - begin) * kStagesPerTile;
    const auto fetch = [&](int stage) {
      if (stage < num_stages) {
        const uint4* source =
            TileAt<Format>(factor, tile.row, begin + stage / kStagesPerTile) +
            stage % kStagesPerTile * kStageWords;
        StartCopy<kStageWords>(source, shared.stages[stage % kStages][0]);
        if (right != 0) {
          StartCopy<kStageWords>(
              source - (tile.row - tile.column) * kTileWords<Format>,
              shared.stages[stage % kStages][1]);
        }
      }
      __pipeline_commit();
    };
#pragma unroll 1
    for (int stage = 0; stage < kStages - 1; ++stage) fetch(stage);
#pragma unroll 1
    for (int stage = 0; stage < num_stages; ++stage) {
      __pipeline_wait_prior(kStages - 2);
      __syncthreads();
      fetch(stage + kStages - 1);
      const auto& operands = shared.stages[stage % kStages];
      accumulator.AddStage(operands[0] + warp_word, operands[right] + lane,
                           rows);
    }
    begin = end;
  }
  accumulator.Finish(rows);
}

// Copies a split tile into the panel's cuBLAS operand. A product does not care
// about the order of a row's entries, so they go in the order the lanes hold
// them.
__device__ void StoreOperand(const PackedRows<SplitFp16Format>& words,
                             const TilePanel& panel, TileIndex tile) {
  constexpr int kHalvesPerWord = sizeof(uint4) / sizeof(__half);
  const PanelOperand& operand = panel.operand;
  const int depth = operand.depth / kHalvesPerWord;
  const int width = (panel.end - panel.begin) * kTileSize / kHalvesPerWord;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const std::int64_t row =
        (tile.row - panel.end) * kTileSize + ThreadRow() + half * kBlockSize;
    uint4* out = static_cast<uint4*>(operand.rows) + row * 2 * depth +
                 (tile.column - panel.begin) * (kTileSize / kHalvesPerWord) +
                 threadIdx.x % 4;
#pragma unroll
    for (int pair = 0; pair < 2; ++pair, out += 4) {
      const uint4 first = words[half][2 * pair];
      const uint4 second = words[half][2 * pair + 1];
      const uint4 high = {first.x, first.y, second.x, second.y};
      const uint4 low = {first.z, first.w, second.z, second.w};
      uint4* cross = out + operand.cross / kHalvesPerWord;
      cross[0] = cross[depth + width] = low;
      cross[width] = cross[depth] = high;
      uint4* square = out + operand.high / kHalvesPerWord;
      square[0] = square[depth] = high;
    }
  }
}

// The thread's words of an exchanged tile.
__device__ double2* PartialOf(const TileMatrix& factor, int row) {
  return ExchangeOf(factor, row).partial[0] +
         threadIdx.x / kLanes * 2 * kLanes + threadIdx.x % kLanes;
}

__device__ void SendPartial(const WarpRows& rows, double2* to) {
#pragma unroll
  for (int c = 0; c < kBlocksPerSide; ++c) {
    Send(rows[c].top, to + c * kStripWords);
    Send(rows[c].bottom, to + c * kStripWords + kLanes);
  }
}

__device__ void ReceivePartial(const double2* from, WarpRows& rows) {
  bool pending = false;
  do {
#pragma unroll
    for (int c = 0; c < kBlocksPerSide; ++c) {
      rows[c] = {Peek(from + c * kStripWords),
                 Peek(from + c * kStripWords + kLanes)};
    }
    pending = false;
#pragma unroll
    for (const Fragment& fragment : rows)
      pending |= IsPending(fragment.top) | IsPending(fragment.bottom);
  } while (__any_sync(~0U, pending));
}

template <typename Format>
__global__ void __launch_bounds__(kTileThreads, kTileBlocksPerMultiprocessor)
    FactorPanelKernel(const TileMatrix factor, const TilePanel panel) {
  constexpr bool kSplit = std::is_same_v<Format, SplitFp16Format>;
  extern __shared__ uint4 shared_words[];
  auto& shared = *reinterpret_cast<SharedMemory*>(shared_words);
  PivotBlocks& pivot = shared.finish.pivot;

  while (true) {
    const int job =
        Broadcast(threadIdx.x == 0 ? atomicAdd(panel.job_counter, 1) + 1 : 0);
    const TileIndex tile = TileOfJob(job, factor.num_tile_rows, panel);
    if (tile.column >= panel.end) return;
    int* progress = panel.row_progress + tile.row;

    WarpRows rows;
    LoadNegatedTile<kSplit>(factor, panel, tile, rows);
    AddProducts<Format>(factor, panel, tile, shared, rows);

    WarpRows diagonal;
    PackedRows<Format> words;
    if (job == 0) {
#pragma unroll
      for (int c = 0; c < kBlocksPerSide; ++c) diagonal[c] = rows[c];
    } else if (tile.row == tile.column) {
      SendPartial(rows, PartialOf(factor, tile.row));
      continue;
    } else {
      const bool is_on_chain =
          tile.row == tile.column + 1 && tile.row < panel.end;
      if (is_on_chain) ReceivePartial(PartialOf(factor, tile.row), diagonal);
      if (tile.row > tile.column + kEagerTiles)
        AwaitColumn(panel.row_progress, tile.column, tile.column, tile.column);
      for (int begin = 0; begin < kBlocksPerSide;) {
        const int end = ReceivePivotColumns(
            ExchangeOf(factor, tile.column).pivot, begin, pivot);
        SolveColumns</*kCorrect=*/!kSplit>(pivot, begin, end, rows);
        if (is_on_chain && end > begin)
          AddSquareOfColumns(rows, begin, end, shared.finish.strips, diagonal);
        begin = end;
      }
      StoreTile<Format>(rows, Format::Pack,
                        TileAt<Format>(factor, tile.row, tile.column), words);
      if (!is_on_chain) {
        Publish(progress, tile.column);
        if constexpr (kSplit) {
          if (tile.row >= panel.end) StoreOperand(words, panel, tile);
        }
        continue;
      }
    }

    FactorDiagonalTile(diagonal, shared.finish.strip, pivot,
                       ExchangeOf(factor, tile.row).pivot, factor.failed,
                       [&] { StoreRelease(progress, tile.row - 1); });
    Publish(progress, tile.row);
    SetNegatedIdentity(rows);
    SolveColumns</*kCorrect=*/!kSplit>(pivot, 0, kBlocksPerSide, rows);
    StoreTile<Format>(rows, Format::PackInverse,
                      TileAt<Format>(factor, tile.row, tile.row), words);
  }
}

}  // namespace

bool TileKernelsAreAvailable() {
  cudaFuncAttributes attributes;
  Check(cudaFuncGetAttributes(&attributes, FactorPanelKernel<Fp64Format>),
        "cudaFuncGetAttributes");
  return attributes.ptxVersion >= 80;
}

void LaunchTilePanelFactorization(const TileMatrix& factor,
                                  const TilePanel& panel, int max_blocks,
                                  cudaStream_t stream) {
  const auto kernel = factor.format == TileFormat::kFp64
                          ? FactorPanelKernel<Fp64Format>
                          : FactorPanelKernel<SplitFp16Format>;
  Check(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                           sizeof(SharedMemory)),
      "cudaFuncSetAttribute");
  const int columns = panel.end - panel.begin;
  const int num_jobs = columns * (columns + 1) / 2 +
                       columns * (factor.num_tile_rows - panel.end);
  kernel<<<std::min(num_jobs, max_blocks), kTileThreads, sizeof(SharedMemory),
           stream>>>(factor, panel);
  CheckLaunch("Cholesky factorisation");
}

}  // namespace ceres_gpu::internal
