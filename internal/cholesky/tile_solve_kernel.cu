// One kernel does both substitutions with a tiled factor:
//
//   forward    y(i) = L(i, i)^-1 (b(i) - sum over j < i of L(i, j) y(j))
//   backward   x(j) = L(j, j)^-T (y(j) - sum over i > j of L(i, j)' x(i)).
//
// A thread block takes two consecutive tile rows (backward: columns) from a
// counter, one for each group of four warps, and streams their tiles through
// registers. Each piece of the solution is its own flag (tile_exchange.cuh). A
// block waits only for blocks that started before it, and each sum has a fixed
// order.
//
// Small systems are bound by the chain of pieces, large ones by memory
// bandwidth.

#include <type_traits>

#include "cholesky/tile_exchange.cuh"
#include "cholesky/tile_formats.cuh"
#include "cholesky/tile_kernels.h"
#include "cholesky/tile_pivot.cuh"
#include "platform/cuda_check.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

constexpr int kGroupThreads = kWarpsPerTile * kLanes;
constexpr int kGroups = 2;
constexpr int kThreads = kGroups * kGroupThreads;
// Registers hold the tiles of two steps, which pass quicker than memory's
// latency, so L2 is asked for them this many steps ahead.
constexpr int kPrefetchSteps = 4;
constexpr int kLineWords = 128 / sizeof(uint4);

// The workspace holds the counter, and then the two solutions.
constexpr int kCounterBytes = 128;

// Of each pair of lanes `mask` apart, the lower gets the sum of their `first`
// and the upper the sum of their `second`.
template <typename Real>
__device__ Real SumAndDeal(Real first, Real second, int mask) {
  const bool is_upper = (threadIdx.x & mask) != 0;
  return (is_upper ? second : first) +
         __shfl_xor_sync(~0U, is_upper ? first : second, mask);
}

// A thread's share of a tile, for a product with the tile or its transpose. A
// warp has all that 16 entries of the product need, so it sums them alone.
template <typename Format, bool kTransposed>
class Patch {
  using Real = typename Format::Real;
  static constexpr int kRows = kTransposed ? kBlocksPerSide : 2;
  static constexpr int kColumns = 2 * (kTransposed ? 2 : kBlocksPerSide);
  static constexpr int kColumnsPerWord = 2 * Format::kBlocksPerWord;
  static constexpr int kWordsPerRow = kColumns / kColumnsPerWord;
  // Between the two lanes that have one index.
  static constexpr int kTwinMask = kTransposed ? 16 : 2;

 public:
  // The thread's part of the product, in enough chains to hide their latency.
  struct Sums {
    Real parts[4] = {};

    // The whole entry at Index().
    __device__ Real Total() const {
      Real total =
          kTransposed ? SumAndDeal(SumAndDeal(parts[0], parts[2], 4),
                                   SumAndDeal(parts[1], parts[3], 4), 8)
                      : SumAndDeal(parts[0] + parts[1], parts[2] + parts[3], 1);
      return total + __shfl_xor_sync(~0U, total, kTwinMask);
    }
  };

  static __device__ int Index() {
    const int lane = threadIdx.x % kLanes;
    return WarpBlock() * kBlockSize +
           (kTransposed
                ? lane / 4 % 2 * kBlockSize + lane % 4 * 2 + lane / 8 % 2
                : lane % 2 * kBlockSize + lane / 4);
  }

  // entries[Index()] = value, by one twin only, as their NaNs may differ.
  static __device__ void Share(Real value, Real* entries) {
    if ((threadIdx.x & kTwinMask) == 0) entries[Index()] = value;
  }

  __device__ void Load(const uint4* tile) {
    LoadWords([&](int row_block, int strip) {
      return __ldg(tile + strip * kStripWords + row_block * kLanes +
                   threadIdx.x % kLanes);
    });
  }

  // A diagonal tile of L, for the FP64 format.
  __device__ void Load(const PivotBlocks& pivot) {
    LoadWords([&](int row, int column) {
      const double2* block = pivot.blocks[PivotBlocks::Lower(row, column)];
      return BitCast<uint4>(row >= column ? __ldg(block + threadIdx.x % kLanes)
                                          : double2{});
    });
  }

  // sums += patch x, where `await_x` waits for x and returns it. The entries
  // are unpacked before the wait, which is off the chain.
  template <auto kUnpack, typename Await>
  __device__ void MultiplyAdd(Await await_x, Sums& sums) const {
    Real entries[kRows][kColumns];
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
#pragma unroll
      for (int w = 0; w < kWordsPerRow; ++w)
        kUnpack(words_[i][w], entries[i] + w * kColumnsPerWord);
      if constexpr (std::is_same_v<Real, float>) {
#pragma unroll
        for (Real& entry : entries[i]) asm volatile("" : "+f"(entry));
      }
    }
    const int lane = threadIdx.x % kLanes;
    const Real* x = await_x() + (kTransposed ? lane / 4 : lane % 4 * 2);
#pragma unroll
    for (int j = 0; j < kColumns; ++j) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        sums.parts[kTransposed ? j : 2 * i + j % 2] +=
            entries[i][j] *
            x[kTransposed ? i * kBlockSize : j / 2 * kBlockSize + j % 2];
      }
    }
  }

 private:
  static __device__ int WarpBlock() {
    return threadIdx.x % kGroupThreads / kLanes * 2;
  }

  template <typename Read>
  __device__ void LoadWords(Read read) {
    const int first_row = kTransposed ? 0 : WarpBlock();
    const int first_strip =
        kTransposed ? WarpBlock() / Format::kBlocksPerWord : 0;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
#pragma unroll
      for (int w = 0; w < kWordsPerRow; ++w)
        words_[i][w] = read(first_row + i, first_strip + w);
    }
  }

  uint4 words_[kRows][kWordsPerRow];
};

template <typename Real>
struct alignas(16) SharedMemory {
  Real known[2][kTileSize];  // The last two pieces of the solution.
  Real scratch[3][kTileSize];
  int job;
};

// Runs the steps 2 `job` and 2 `job` + 1 of one substitution.
template <typename Format, bool kBackward>
__device__ void Substitute(const TileMatrix& factor, const TileSolve& solve,
                           int job,
                           SharedMemory<typename Format::Real>& shared) {
  using Real = typename Format::Real;
  using LowerPatch = Patch<Format, kBackward>;
  using InversePatch = Patch<Format, !kBackward>;
  const int num_steps = factor.num_tile_rows;
  Real* forward = reinterpret_cast<Real*>(static_cast<char*>(solve.workspace) +
                                          kCounterBytes);
  Real* pieces = forward + (kBackward ? num_steps * kTileSize : 0);
  const auto tile_index = [&](int step) {
    return kBackward ? num_steps - 1 - step : step;
  };
  const int first_step = kGroups * job;
  const int group = threadIdx.x / kGroupThreads;
  // A group past the end repeats the last step, and writes nothing.
  const int own_step = min(first_step + group, num_steps - 1);
  const int own = tile_index(own_step);

  const auto tile_of = [&](int step) {
    return kBackward ? TileAt<Format>(factor, tile_index(step), own)
                     : TileAt<Format>(factor, own, step);
  };
  const auto fetch = [&](int step, LowerPatch& patch) {
    if (step < own_step) patch.Load(tile_of(step));
    if (step + kPrefetchSteps >= own_step) return;
    const uint4* ahead = tile_of(step + kPrefetchSteps) +
                         threadIdx.x % kGroupThreads * kLineWords;
#pragma unroll
    for (int w = 0; w < kTileWords<Format>; w += kGroupThreads * kLineWords)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(ahead + w));
  };
  LowerPatch even = {};
  LowerPatch odd;
  InversePatch inverse;
  fetch(0, even);
  fetch(1, odd);
  inverse.Load(TileAt<Format>(factor, own, own));

  // Dividing by the residual's norm keeps the solve within FP32's range.
  const double magnitude = solve.cg != nullptr ? solve.cg->residual_norm : 1.0;
  const auto scale = [&](int row) {
    return row < factor.size && factor.scale != nullptr ? factor.scale[row]
                                                        : 1.0;
  };
  const int rhs_row = own * kTileSize + LowerPatch::Index();
  const int solution_row = own * kTileSize + InversePatch::Index();
  const double unscale = kBackward ? scale(solution_row) : 0.0;
  Real remainder = 0;
  if constexpr (kBackward) {
    do {
      remainder = Peek(forward + rhs_row);
    } while (IsPending(remainder));
  } else if (rhs_row < factor.size) {
    remainder =
        static_cast<Real>(solve.rhs[rhs_row] * scale(rhs_row) / magnitude);
  }

  // The first warp receives each piece. It looks for the next one at once, as
  // that is already there whenever the block is behind.
  Real received[2] = {};
  const auto peek = [&](int step) {
    const Real* piece = pieces + tile_index(step) * kTileSize + threadIdx.x;
    received[0] = Peek(piece);
    received[1] = Peek(piece + kLanes);
  };
  const auto await_piece = [&](int step) {
    Real* known = shared.known[step % 2];
    if (threadIdx.x < kLanes) {
      while (__any_sync(~0U, IsPending(received[0]) | IsPending(received[1])))
        peek(step);
      known[threadIdx.x] = received[0];
      known[threadIdx.x + kLanes] = received[1];
      peek(step + 1);
    }
    __syncthreads();
    return known;
  };
  if (threadIdx.x < kLanes) peek(0);
  typename LowerPatch::Sums sums;
  for (int step = 0; step < first_step; step += 2) {
    even.template MultiplyAdd<Format::Unpack>([&] { return await_piece(step); },
                                              sums);
    fetch(step + 2, even);
    odd.template MultiplyAdd<Format::Unpack>(
        [&] { return await_piece(step + 1); }, sums);
    fetch(step + 3, odd);
  }

  constexpr bool kIsFp64 = std::is_same_v<Real, double>;
  if constexpr (kIsFp64) {
    if (solve.is_backward_stable) odd.Load(ExchangeOf(factor, own).pivot);
  }
  // The groups finish in turn, and the second needs the first's piece. The
  // other group goes through the motions, so that all threads meet at each
  // barrier.
  const auto finish = [&](bool is_own_turn) {
    // patch x, where x is in that slot of the scratch space.
    const auto multiply = [&](const auto& patch, int slot) {
      typename std::decay_t<decltype(patch)>::Sums product;
      patch.template MultiplyAdd<Format::UnpackInverse>(
          [&] {
            __syncthreads();
            return shared.scratch[slot];
          },
          product);
      return product.Total();
    };
    Real rest = remainder - sums.Total() * (1 / Format::kEntryScale);
    if (is_own_turn) LowerPatch::Share(rest, shared.scratch[0]);
    Real value = multiply(inverse, 0);
    if constexpr (kIsFp64) {
      if (solve.is_backward_stable) {
        if (is_own_turn) InversePatch::Share(value, shared.scratch[1]);
        rest -= multiply(odd, 1);
        if (is_own_turn) LowerPatch::Share(rest, shared.scratch[2]);
        value += multiply(inverse, 2);
      }
    }
    if (!is_own_turn) return;
    const bool is_finite = isfinite(value);
    // A NaN might read as pending.
    Send(is_finite ? value : Real{INFINITY}, pieces + solution_row);
    if (group == 0) InversePatch::Share(value, shared.known[0]);
    if (!is_finite) *factor.failed = 1;
    if (kBackward && solution_row < factor.size)
      solve.solution[solution_row] = value * unscale * magnitude;
  };
  even.template MultiplyAdd<Format::Unpack>(
      [&] {
        finish(group == 0);
        __syncthreads();
        return shared.known[0];
      },
      sums);
  if (first_step + 1 < num_steps) finish(group == 1);
}

template <typename Format>
__global__ void __launch_bounds__(kThreads, 1)
    SolveKernel(const TileMatrix factor, const TileSolve solve) {
  if (solve.cg != nullptr && !solve.cg->running()) return;
  __shared__ SharedMemory<typename Format::Real> shared;
  if (threadIdx.x == 0)
    shared.job = atomicAdd(static_cast<int*>(solve.workspace), 1) + 1;
  __syncthreads();
  const int jobs_per_sweep = gridDim.x / 2;
  if (shared.job < jobs_per_sweep) {
    Substitute<Format, false>(factor, solve, shared.job, shared);
  } else {
    Substitute<Format, true>(factor, solve, shared.job - jobs_per_sweep,
                             shared);
  }
}

}  // namespace

std::int64_t TileSolveWorkspaceBytes(int num_tile_rows) {
  return kCounterBytes + sizeof(double) * 2 * kTileSize * num_tile_rows;
}

void LaunchTileSolve(const TileMatrix& factor, const TileSolve& solve,
                     cudaStream_t stream) {
  Check(cudaMemsetAsync(solve.workspace, kPendingByte,
                        TileSolveWorkspaceBytes(factor.num_tile_rows), stream),
        "cudaMemsetAsync");
  const auto kernel = factor.format == TileFormat::kFp64
                          ? SolveKernel<Fp64Format>
                          : SolveKernel<SplitFp16Format>;
  const auto jobs_per_sweep =
      static_cast<int>(CeilDiv(factor.num_tile_rows, kGroups));
  kernel<<<2 * jobs_per_sweep, kThreads, 0, stream>>>(factor, solve);
  CheckLaunch("Cholesky solve");
}

}  // namespace ceres_gpu::internal
