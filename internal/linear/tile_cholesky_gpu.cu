// One kernel factors, and one does both substitutions. In each, thread blocks
// take tasks from a counter and wait only for tasks that were taken before, so
// no number of resident blocks can deadlock. The arithmetic of a tile is that
// of the dense factorisation in cholesky/.
//
// A chain of cameras is bound by the latency of its levels, and a matrix with
// much fill by L2 bandwidth.

#include <cuda_pipeline_primitives.h>

#include <algorithm>

#include "cholesky/tile_block.cuh"
#include "cholesky/tile_pivot.cuh"
#include "linear/tile_cholesky.h"

namespace ceres_gpu::internal::cuda {
namespace {

// Three blocks of four stages fill a Hopper multiprocessor.
constexpr int kStages = 4;
constexpr int kBlocksPerMultiprocessor = 3;
constexpr int kStagesPerTile = kTileWords<Fp64Format> / kStageWords;

// All of it starts at kPendingByte, which makes every int -1.
struct Progress {
  int* factor_tasks;
  int* solve_tasks;
  int* failed;   // 1 after a bad pivot.
  int* is_done;  // By tile: 0 once others can use it.
  double* forward;
  double* backward;
};

union FactorMemory {
  uint4 stages[kStages][2][kStageWords];
  struct {
    PivotBlocks pivot;
    double2 strip[kStripWords];
  } finish;
};

// Two tiles of one tile column, whose product is subtracted.
struct Product {
  std::int32_t left;
  std::int32_t right;
};

__device__ int TakeTask(int* counter) {
  return Broadcast(threadIdx.x == 0 ? atomicAdd(counter, 1) + 1 : 0);
}

// rows += the products, whose operands are ready. Each passes through shared
// memory in stages.
__device__ void AddProducts(const SparseTiles& tiles, const Product* products,
                            int count, bool is_diagonal, FactorMemory& shared,
                            WarpRows& rows) {
  const int lane = threadIdx.x % kLanes;
  const int num_stages = count * kStagesPerTile;
  const auto fetch = [&](int stage) {
    if (stage < num_stages) {
      const Product product = products[stage / kStagesPerTile];
      const int first = stage % kStagesPerTile * kTileEntries / kStagesPerTile;
      StartCopy<kStageWords>(tiles.Values(product.left) + first,
                             shared.stages[stage % kStages][0]);
      if (!is_diagonal)
        StartCopy<kStageWords>(tiles.Values(product.right) + first,
                               shared.stages[stage % kStages][1]);
    }
    __pipeline_commit();
  };
#pragma unroll 1
  for (int stage = 1 - kStages; stage < num_stages; ++stage) {
    __pipeline_wait_prior(kStages - 2);
    __syncthreads();
    fetch(stage + kStages - 1);
    if (stage < 0) continue;
    const auto& operands = shared.stages[stage % kStages];
    Fp64Format::Accumulator().AddStage(
        operands[0] + threadIdx.x / kLanes * 2 * kLanes + lane,
        operands[is_diagonal ? 0 : 1] + lane, rows);
  }
}

// rows += L(i, k) L(j, k)' for all k. Each lane of the first warp looks up one
// product and waits for it. The first batch is the short one, so that no
// look-up stands between the last products, which are on the chain.
__device__ void AddAllProducts(const SparseTiles& tiles, const int* is_done,
                               std::int32_t i, std::int32_t j,
                               FactorMemory& shared, WarpRows& rows) {
  __shared__ Product products[kLanes];
  const int begin = tiles.by_row_begin[j];
  const int end = tiles.by_row_begin[j + 1];
  const bool looks_up = threadIdx.x < kLanes;
  for (int first = end - RoundUp(end - begin, kLanes); first < end;
       first += kLanes) {
    Product own = {-1, -1};
    int rank = 0;
    int count = 0;
    __syncthreads();
    if (looks_up) {
      if (const int k = first + static_cast<int>(threadIdx.x); k >= begin) {
        own.right = tiles.by_row[k];
        own.left = i == j ? own.right : tiles.Find(i, tiles.columns[own.right]);
      }
      const unsigned found = __ballot_sync(kFullWarp, own.left >= 0);
      rank = __popc(found & ((1u << threadIdx.x) - 1));
      count = __popc(found);
      if (own.left >= 0) products[rank] = own;
    }
    count = Broadcast(count);
    bool waits = own.left >= 0;
    for (int num_added = 0; num_added < count;) {
      int num_ready = 0;
      while (looks_up && num_ready <= num_added) {
        if (waits)
          waits = min(LoadAcquire(is_done + own.left),
                      LoadAcquire(is_done + own.right)) < 0;
        const unsigned waiting = __ballot_sync(kFullWarp, waits);
        num_ready = waiting == 0
                        ? count
                        : __shfl_sync(kFullWarp, rank, __ffs(waiting) - 1);
      }
      num_ready = Broadcast(num_ready);
      AddProducts(tiles, products + num_added, num_ready - num_added, i == j,
                  shared, rows);
      num_added = num_ready;
    }
  }
}

// A diagonal tile ends as L(j, j)^-T, which turns a step of substitution into a
// product.
__global__ void __launch_bounds__(kTileThreads, kBlocksPerMultiprocessor)
    FactorKernel(const SparseTiles tiles, const Progress progress,
                 PivotBlocks* pivots) {
  extern __shared__ uint4 shared_words[];
  auto& shared = *reinterpret_cast<FactorMemory*>(shared_words);
  PivotBlocks& pivot = shared.finish.pivot;
  for (int tile; (tile = TakeTask(progress.factor_tasks)) < tiles.num_tiles;) {
    const std::int32_t i = tiles.rows[tile];
    const std::int32_t j = tiles.columns[tile];
    double* values = tiles.Values(tile);
    WarpRows rows;
#pragma unroll
    for (int c = 0; c < kBlocksPerSide; ++c) {
      const auto negated = [&](int row) {
        const double2 pair = __ldcg(reinterpret_cast<const double2*>(
            values + (c * kTileSize + row) * kBlockSize + ThreadColumn()));
        return double2{-pair.x, -pair.y};
      };
      rows[c] = {negated(ThreadRow()), negated(ThreadRow() + kBlockSize)};
    }
    AddAllProducts(tiles, progress.is_done, i, j, shared, rows);

    if (i == j) {
      __syncthreads();
      FactorDiagonalTile(rows, shared.finish.strip, pivot, pivots[j],
                         progress.failed, [] {});
      Publish(progress.is_done + tile, 0);
      SetNegatedIdentity(rows);
    } else {
      if (threadIdx.x == 0) {
        const int* diagonal_is_done = progress.is_done + tiles.column_begin[j];
        while (LoadAcquire(diagonal_is_done) < 0) {
        }
      }
      __syncthreads();
      StartCopy<sizeof(PivotBlocks) / sizeof(uint4)>(pivots + j, &pivot);
      __pipeline_commit();
      __pipeline_wait_prior(0);
      __syncthreads();
    }
    SolveColumns</*kCorrect=*/true>(pivot, 0, kBlocksPerSide, rows);
    PackedRows<Fp64Format> words;
    StoreTile<Fp64Format>(rows, Fp64Format::Pack,
                          reinterpret_cast<uint4*>(values), words);
    if (i != j) Publish(progress.is_done + tile, 0);
  }
}

// In a substitution, thread t holds two columns of row t / 4 in each strip.
constexpr int kSolveThreads = kStripWords;
constexpr int kPairsPerRow = kBlockSize / 2;

struct TileShare {
  __device__ explicit TileShare(const double* tile) {
#pragma unroll
    for (int s = 0; s < kBlocksPerSide; ++s)
      pairs[s] = __ldg(reinterpret_cast<const double2*>(tile) +
                       s * kStripWords + threadIdx.x);
  }

  // This thread's part of its row of tile x. Lane l has entries 2l and 2l + 1.
  __device__ double Times(double2 x) const {
    double sum = 0;
#pragma unroll
    for (int s = 0; s < kBlocksPerSide; ++s) {
      const int holder = s * kPairsPerRow + threadIdx.x % kPairsPerRow;
      sum += pairs[s].x * __shfl_sync(kFullWarp, x.x, holder) +
             pairs[s].y * __shfl_sync(kFullWarp, x.y, holder);
    }
    return sum;
  }

  // sums += this thread's part of tile' x, given x of its row.
  __device__ void AddTransposed(double x,
                                double2 (&sums)[kBlocksPerSide]) const {
#pragma unroll
    for (int s = 0; s < kBlocksPerSide; ++s)
      sums[s] = {fma(pairs[s].x, x, sums[s].x), fma(pairs[s].y, x, sums[s].y)};
  }

  double2 pairs[kBlocksPerSide];
};

__device__ double SumOverRow(double value) {
  return Team<kPairsPerRow>{static_cast<int>(threadIdx.x % kPairsPerRow)}.Sum(
      value);
}

// Adds up the parts of AddTransposed. Lane l of every warp gets entries 2l and
// 2l + 1.
__device__ double2 SumOverColumns(double2 (&sums)[kBlocksPerSide]) {
  __shared__ double2 of_warps[kSolveThreads / kLanes][kLanes];
  const int lane = threadIdx.x % kLanes;
#pragma unroll
  for (int s = 0; s < kBlocksPerSide; ++s) {
#pragma unroll
    for (int mask = kPairsPerRow; mask < kLanes; mask *= 2) {
      sums[s].x += __shfl_xor_sync(kFullWarp, sums[s].x, mask);
      sums[s].y += __shfl_xor_sync(kFullWarp, sums[s].y, mask);
    }
    if (lane / kPairsPerRow == s)
      of_warps[threadIdx.x / kLanes][lane] = sums[s];
  }
  __syncthreads();
  double2 total = {};
  for (const auto& warp : of_warps)
    total = {total.x + warp[lane].x, total.y + warp[lane].y};
  return total;
}

template <class T>
__device__ T Receive(const T* at) {
  T value;
  do {
    value = Peek(at);
  } while (__any_sync(kFullWarp, IsPending(value)));
  return value;
}

__device__ double2* LanePair(double* vector, std::int64_t piece) {
  return reinterpret_cast<double2*>(vector + piece * kTileSize) +
         threadIdx.x % kLanes;
}
__device__ double* RowEntry(double* vector, std::int64_t piece) {
  return vector + piece * kTileSize + threadIdx.x / kPairsPerRow;
}

// y(i) = L(i, i)^-1 (b(i) - sum over k < i of L(i, k) y(k)).
__device__ void SubstituteForward(const SparseTiles& tiles,
                                  const Progress& progress, std::int32_t i,
                                  double* vector) {
  const TileShare inverse(tiles.Values(tiles.column_begin[i]));
  const double rhs = *RowEntry(vector, i);
  double sum = 0;
  for (int k = tiles.by_row_begin[i]; k < tiles.by_row_begin[i + 1]; ++k) {
    const std::int32_t tile = tiles.by_row[k];
    const TileShare share(tiles.Values(tile));
    sum +=
        share.Times(Receive(LanePair(progress.forward, tiles.columns[tile])));
  }
  double2 sums[kBlocksPerSide] = {};
  inverse.AddTransposed(rhs - SumOverRow(sum), sums);
  const double2 y = SumOverColumns(sums);
  if (threadIdx.x < kLanes) Send(y, LanePair(progress.forward, i));
}

// x(j) = L(j, j)^-T (y(j) - sum over i > j of L(i, j)' x(i)).
__device__ void SubstituteBackward(const SparseTiles& tiles,
                                   const Progress& progress, std::int32_t j,
                                   double* vector) {
  const std::int32_t diagonal = tiles.column_begin[j];
  const TileShare inverse(tiles.Values(diagonal));
  const double2 y = Receive(LanePair(progress.forward, j));
  double2 sums[kBlocksPerSide] = {};
  for (std::int32_t tile = tiles.column_begin[j + 1] - 1; tile > diagonal;
       --tile) {
    const TileShare share(tiles.Values(tile));
    share.AddTransposed(Receive(RowEntry(progress.backward, tiles.rows[tile])),
                        sums);
  }
  const double2 sum = SumOverColumns(sums);
  double x = SumOverRow(inverse.Times({y.x - sum.x, y.y - sum.y}));
  if (isnan(x)) x = INFINITY;  // A NaN might read as pending.
  if (threadIdx.x % kPairsPerRow != 0) return;
  Send(x, RowEntry(progress.backward, j));
  *RowEntry(vector, j) = x;
}

__global__ void __launch_bounds__(kSolveThreads)
    SolveKernel(const SparseTiles tiles, const Progress progress,
                double* vector) {
  const int task = TakeTask(progress.solve_tasks);
  if (task < tiles.num_tile_columns) {
    SubstituteForward(tiles, progress, task, vector);
  } else {
    SubstituteBackward(tiles, progress, 2 * tiles.num_tile_columns - 1 - task,
                       vector);
  }
}

class GpuTileCholesky final : public TileCholesky {
 public:
  GpuTileCholesky(Executor& executor, const SparseTiles& tiles)
      : executor_(executor),
        tiles_(tiles),
        pivots_(executor.memory(), tiles.num_tile_columns),
        flags_(executor.memory(),
               std::int64_t{kFirstTileFlag} + tiles.num_tiles),
        pieces_(executor.memory(),
                std::int64_t{2} * tiles.num_tile_columns * kTileSize) {
    Check(cudaFuncSetAttribute(FactorKernel,
                               cudaFuncAttributeMaxDynamicSharedMemorySize,
                               sizeof(FactorMemory)),
          "cudaFuncSetAttribute");
  }

  bool FactorAndSolve(double* vector) override {
    const cudaStream_t stream = executor_.stream();
    Check(cudaMemsetAsync(flags_.data(), kPendingByte, flags_.bytes(), stream),
          "cudaMemsetAsync");
    Check(
        cudaMemsetAsync(pieces_.data(), kPendingByte, pieces_.bytes(), stream),
        "cudaMemsetAsync");
    int* flags = flags_.data();
    const Progress progress{
        flags,          flags + 1,
        flags + 2,      flags + kFirstTileFlag,
        pieces_.data(), pieces_.data() + pieces_.size() / 2};
    const int num_blocks =
        std::min(tiles_.num_tiles,
                 kBlocksPerMultiprocessor *
                     executor_.context()->properties().multiProcessorCount);
    FactorKernel<<<num_blocks, kTileThreads, sizeof(FactorMemory), stream>>>(
        tiles_, progress, pivots_.data());
    CheckLaunch("sparse Cholesky factorisation");
    SolveKernel<<<2 * tiles_.num_tile_columns, kSolveThreads, 0, stream>>>(
        tiles_, progress, vector);
    CheckLaunch("sparse Cholesky solve");
    return ReadValue(executor_, progress.failed) < 0;
  }

 private:
  // The counters have a cache line to themselves.
  static constexpr int kFirstTileFlag = 32;

  Executor& executor_;
  const SparseTiles tiles_;
  Buffer<PivotBlocks> pivots_;
  Buffer<int> flags_;
  Buffer<double> pieces_;
};

}  // namespace

// On an H100.
std::vector<TileCosts> TileCholesky::Costs(Executor& executor) {
  if (!TileKernelsAreAvailable()) return {};
  return {{kTileSize, 1.8e-8 * Fp64Slowdown(executor), 2e-5}};
}

double Fp64Slowdown(Executor& executor) {
  int ratio = 0;
  Check(cudaDeviceGetAttribute(&ratio,
                               cudaDevAttrSingleToDoublePrecisionPerfRatio,
                               executor.context()->device()),
        "cudaDeviceGetAttribute");
  return std::max(1.0, ratio / 2.0);
}

std::unique_ptr<TileCholesky> TileCholesky::Create(Executor& executor,
                                                   const SparseTiles& tiles) {
  return std::make_unique<GpuTileCholesky>(executor, tiles);
}

}  // namespace ceres_gpu::internal::cuda
