// One kernel does both substitutions with a tiled factor:
//
//   forward    y(i) = L(i, i)^-1 (b(i) - sum over j < i of L(i, j) y(j))
//   backward   x(j) = L(j, j)^-T (y(j) - sum over i > j of L(i, j)' x(i)).
//
// A thread block takes two consecutive tile rows (backward: columns) from a
// counter, one for each group of 256 threads, and streams their tiles through
// registers. One more warp waits for each piece of the solution and hands it to
// the groups. The solution is its own flag: it starts as a NaN that no result
// can equal, so a step of the chain costs one trip through L2. A block waits
// only for blocks that started before it, and each sum has a fixed order.
//
// Small systems are bound by the chain, large ones by memory bandwidth.

#include "cholesky/tile_formats.cuh"
#include "cholesky/tile_kernels.h"
#include "platform/cuda_check.h"

namespace ceres_gpu::internal {
namespace {

// A thread holds a patch of 4 x 4 entries of a tile.
constexpr int kPatchSize = 4;
constexpr int kGroupThreads = kTileEntries / (kPatchSize * kPatchSize);
constexpr int kGroups = 2;
constexpr int kThreads = kGroups * kGroupThreads + kLanes;

// The workspace starts with every byte at this value: the counter at -1, and
// the solutions pending.
constexpr int kPendingByte = 0xFF;
constexpr size_t kCounterBytes = 128;

// Warps in different roles meet at named barriers.
enum Barrier { kPieceBarrier = 1, kGroupBarrier, kHandoverBarrier };

template <int kBarrier, int kCount>
__device__ void Sync() {
  asm volatile("barrier.sync %0, %1;" ::"n"(kBarrier), "n"(kCount) : "memory");
}

__device__ bool IsPending(float value) { return __float_as_int(value) == -1; }
__device__ bool IsPending(double value) { return __double2hiint(value) == -1; }

// Warp w has columns [16 (w % 4), +16) and rows [32 (w / 4), +32).
__device__ int PatchRow(int thread, int i) {
  return (thread / (4 * kLanes) * kPatchSize + i) * kBlockSize +
         thread % kLanes / 4;
}
__device__ int PatchColumn(int thread, int j) {
  return (thread / kLanes % 4 * 2 + j / 2) * kBlockSize + thread % 4 * 2 +
         j % 2;
}

template <typename Format>
struct Patch {
  using Real = typename Format::Real;
  static constexpr int kWordsPerRow = 2 / Format::kBlocksPerWord;

  uint4 words[kPatchSize][kWordsPerRow];

  template <typename Read>
  __device__ void Load(const uint4* tile, int thread, Read read) {
    tile += thread / kLanes % 4 * kWordsPerRow * kStripWords +
            thread / (4 * kLanes) * kPatchSize * kLanes + thread % kLanes;
#pragma unroll
    for (int i = 0; i < kPatchSize; ++i) {
#pragma unroll
      for (int w = 0; w < kWordsPerRow; ++w) {
        words[i][w] = read(tile + w * kStripWords + i * kLanes);
      }
    }
  }

  // sums += patch x, or patch' x.
  template <bool kTransposed, typename Unpack>
  __device__ void MultiplyAdd(Unpack unpack, const Real (&x)[kPatchSize],
                              Real (&sums)[kPatchSize]) const {
#pragma unroll
    for (int i = 0; i < kPatchSize; ++i) {
      Real row[kPatchSize];
#pragma unroll
      for (int w = 0; w < kWordsPerRow; ++w) unpack(words[i][w], row + 2 * w);
#pragma unroll
      for (int j = 0; j < kPatchSize; ++j) {
        sums[kTransposed ? j : i] += row[j] * x[kTransposed ? i : j];
      }
    }
  }
};

template <bool kTransposed>
__device__ int InputIndex(int thread, int k) {
  return kTransposed ? PatchRow(thread, k) : PatchColumn(thread, k);
}

// Each entry of a tile's product is spread over 4 warps, or 2 if transposed.
template <typename Real>
struct alignas(16) WarpSums {
  Real parts[kTileSize][4];

  template <bool kTransposed>
  __device__ void Store(int thread, Real (&sums)[kPatchSize]) {
    const int lane = thread % kLanes;
    const int warp = thread / kLanes;
#pragma unroll
    for (int mask = kTransposed ? 4 : 1; mask < (kTransposed ? kLanes : 4);
         mask *= 2) {
#pragma unroll
      for (Real& sum : sums) sum += __shfl_xor_sync(~0U, sum, mask);
    }
    if (kTransposed ? lane < 4 : lane % 4 == 0) {
#pragma unroll
      for (int k = 0; k < kPatchSize; ++k) {
        parts[InputIndex<!kTransposed>(thread, k)]
             [kTransposed ? warp / 4 : warp % 4] = sums[k];
      }
    }
  }

  template <bool kTransposed>
  __device__ Real Total(int index) const {
    const Real* part = parts[index];
    return kTransposed ? part[0] + part[1]
                       : (part[0] + part[1]) + (part[2] + part[3]);
  }
};

template <typename Format>
struct SharedMemory {
  using Real = typename Format::Real;
  uint4 inverse[kGroups][kTileWords<Format>];
  WarpSums<Real> products;
  WarpSums<Real> result;
  Real rhs[kGroups][kTileSize];
  Real known[2][kTileSize];  // The last two pieces of the solution.
  int job;
};

struct SolveArguments {
  TileMatrix factor;
  const double* rhs;
  double* solution;
  const CgState* cg;
  char* workspace;
};

// Runs the steps at positions 2 `job` and 2 `job` + 1 of one substitution.
template <typename Format, bool kBackward>
__device__ void Substitute(const SolveArguments& arguments, int job,
                           SharedMemory<Format>& shared) {
  using Real = typename Format::Real;
  const TileMatrix& factor = arguments.factor;
  const int num_steps = factor.num_tile_rows;
  volatile Real* forward =
      reinterpret_cast<Real*>(arguments.workspace + kCounterBytes);
  volatile Real* pieces = forward + (kBackward ? num_steps * kTileSize : 0);
  const auto tile_index = [&](int step) {
    return kBackward ? num_steps - 1 - step : step;
  };
  const int first_step = kGroups * job;
  const int group = threadIdx.x / kGroupThreads;
  const int thread = threadIdx.x % kGroupThreads;

  if (group == kGroups) {
    for (int step = 0; step < first_step; ++step) {
      volatile Real* piece = pieces + tile_index(step) * kTileSize + thread;
      Real low;
      Real high;
      do {
        low = piece[0];
        high = piece[kLanes];
      } while (__any_sync(~0U, IsPending(low) || IsPending(high)));
      shared.known[step % 2][thread] = low;
      shared.known[step % 2][thread + kLanes] = high;
      Sync<kPieceBarrier, kThreads>();
    }
    return;
  }

  // A group past the end repeats the last step, and writes nothing.
  const bool in_range = first_step + group < num_steps;
  const int own_step = min(first_step + group, num_steps - 1);
  const int own = tile_index(own_step);
  const auto fetch = [&](int step, Patch<Format>& patch) {
    if (step >= own_step) return;
    const int other = tile_index(step);
    patch.Load(kBackward ? TileAt<Format>(factor, other, own)
                         : TileAt<Format>(factor, own, other),
               thread, [](const uint4* word) { return __ldg(word); });
  };
  Patch<Format> even;
  Patch<Format> odd;
  fetch(0, even);
  fetch(1, odd);
  const uint4* inverse_tile = TileAt<Format>(factor, own, own);
#pragma unroll
  for (int word = 0; word < kTileWords<Format>; word += kGroupThreads) {
    shared.inverse[group][word + thread] = __ldg(inverse_tile + word + thread);
  }

  // Dividing by the residual's norm keeps the solve within FP32's range.
  const int row = own * kTileSize + thread;
  const bool has_row = thread < kTileSize && row < factor.size;
  const double scale =
      has_row && factor.scale != nullptr ? factor.scale[row] : 1.0;
  const double magnitude =
      arguments.cg != nullptr ? arguments.cg->residual_norm : 1.0;
  if (thread < kTileSize) {
    Real rhs = 0;
    if constexpr (kBackward) {
      do {
        rhs = forward[row];
      } while (IsPending(rhs));
    } else if (has_row) {
      rhs = static_cast<Real>(arguments.rhs[row] * scale / magnitude);
    }
    shared.rhs[group][thread] = rhs;
  }

  Real sums[kPatchSize] = {};
  const auto add_product = [&](const Patch<Format>& patch, const Real* known) {
    Real x[kPatchSize];
#pragma unroll
    for (int k = 0; k < kPatchSize; ++k) {
      x[k] = known[InputIndex<kBackward>(thread, k)];
    }
    patch.template MultiplyAdd<kBackward>(Format::Unpack, x, sums);
  };
  for (int step = 0; step < first_step; step += 2) {
    Sync<kPieceBarrier, kThreads>();
    add_product(even, shared.known[0]);
    fetch(step + 2, even);
    Sync<kPieceBarrier, kThreads>();
    add_product(odd, shared.known[1]);
    fetch(step + 3, odd);
  }

  // The groups finish in turn, and the second needs the first's piece.
  if (group == 1) {
    Sync<kHandoverBarrier, kGroups * kGroupThreads>();
    if (!in_range) return;
    add_product(even, shared.known[0]);
  }
  shared.products.template Store<kBackward>(thread, sums);
  Sync<kGroupBarrier, kGroupThreads>();
  odd.Load(shared.inverse[group], thread,
           [](const uint4* word) { return *word; });
  Real remainder[kPatchSize];
  Real result[kPatchSize] = {};
#pragma unroll
  for (int k = 0; k < kPatchSize; ++k) {
    const int index = InputIndex<!kBackward>(thread, k);
    remainder[k] = shared.rhs[group][index] -
                   shared.products.template Total<kBackward>(index) *
                       (1 / Format::kEntryScale);
  }
  odd.template MultiplyAdd<!kBackward>(Format::UnpackInverse, remainder,
                                       result);
  shared.result.template Store<!kBackward>(thread, result);
  Sync<kGroupBarrier, kGroupThreads>();
  if (thread < kTileSize) {
    Real value = shared.result.template Total<!kBackward>(thread);
    if (!isfinite(value)) {
      *factor.failed = 1;
      value = INFINITY;  // Not a NaN, which might read as pending.
    }
    pieces[row] = value;
    shared.known[0][thread] = value;
    if (kBackward && has_row) {
      arguments.solution[row] = value * scale * magnitude;
    }
  }
  if (group == 0) Sync<kHandoverBarrier, kGroups * kGroupThreads>();
}

template <typename Format>
__global__ void __launch_bounds__(kThreads)
    SolveKernel(const SolveArguments arguments) {
  if (arguments.cg != nullptr && !arguments.cg->running()) return;
  extern __shared__ uint4 shared_words[];
  auto& shared = *reinterpret_cast<SharedMemory<Format>*>(shared_words);
  if (threadIdx.x == 0) {
    shared.job = atomicAdd(reinterpret_cast<int*>(arguments.workspace), 1) + 1;
  }
  __syncthreads();
  const int jobs_per_sweep = gridDim.x / 2;
  if (shared.job < jobs_per_sweep) {
    Substitute<Format, false>(arguments, shared.job, shared);
  } else {
    Substitute<Format, true>(arguments, shared.job - jobs_per_sweep, shared);
  }
}

template <typename Format>
void Launch(const SolveArguments& arguments, cudaStream_t stream) {
  constexpr size_t kSharedBytes = sizeof(SharedMemory<Format>);
  Check(cudaFuncSetAttribute(SolveKernel<Format>,
                             cudaFuncAttributeMaxDynamicSharedMemorySize,
                             kSharedBytes),
        "cudaFuncSetAttribute");
  const int jobs_per_sweep =
      (arguments.factor.num_tile_rows + kGroups - 1) / kGroups;
  SolveKernel<Format>
      <<<2 * jobs_per_sweep, kThreads, kSharedBytes, stream>>>(arguments);
  CheckLaunch("Cholesky solve");
}

}  // namespace

std::int64_t TileSolveWorkspaceBytes(int num_tile_rows) {
  return kCounterBytes + sizeof(double) * 2 * kTileSize * num_tile_rows;
}

void LaunchTileSolve(const TileMatrix& factor, const double* rhs,
                     double* solution, const CgState* cg, void* workspace,
                     cudaStream_t stream) {
  Check(cudaMemsetAsync(workspace, kPendingByte,
                        TileSolveWorkspaceBytes(factor.num_tile_rows), stream),
        "cudaMemsetAsync");
  const SolveArguments arguments = {factor, rhs, solution, cg,
                                    static_cast<char*>(workspace)};
  if (factor.format == TileFormat::kFp64) {
    Launch<Fp64Format>(arguments, stream);
  } else {
    Launch<SplitFp16Format>(arguments, stream);
  }
}

}  // namespace ceres_gpu::internal
