// Launchers of the kernels that factor A = L L' in 64 x 64 tiles and solve with
// L. They need compute capability 8.0, and only enqueue work.
//
// The lower triangle of L is packed tile by tile, one tile column after
// another, and padded with the identity. A diagonal tile holds the inverse of
// its transpose, which turns a step of substitution into a product. Within a
// tile, entries lie in the order that tensor cores read them
// (tile_formats.cuh).

#ifndef CERES_GPU_INTERNAL_CHOLESKY_TILE_KERNELS_H_
#define CERES_GPU_INTERNAL_CHOLESKY_TILE_KERNELS_H_

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "cholesky/backend.h"
#include "krylov/cg_state.h"

namespace ceres_gpu::internal {

// The chain of diagonal tiles favours small tiles and L2 traffic large ones.
inline constexpr int kTileSize = 64;
inline constexpr int kTileEntries = kTileSize * kTileSize;

// What blocks exchange about each diagonal tile, in FP64: the tile itself, less
// all products but the last; then its factor's 36 lower 8 x 8 blocks and the
// inverses of the 8 diagonal ones.
inline constexpr int kDiagonalExchangeEntries = kTileEntries + (36 + 8) * 64;

inline constexpr int kTileBlocksPerMultiprocessor = 2;

// Exchange memory and counters start with this in every byte.
inline constexpr int kPendingByte = 0xFF;

// A split entry is 2^14 times the true one, which is at most 1. That keeps the
// high half finite and the low half of all but negligible entries normal.
inline constexpr float kSplitScale = 16384.0F;

enum class TileFormat {
  kFp64,
  kSplitFp16,  // An FP16 high half and an FP16 low half for each entry.
};

struct TileMatrix {
  TileFormat format = TileFormat::kFp64;
  std::int64_t size = 0;
  int num_tile_rows = 0;
  void* tiles = nullptr;
  double* diagonal_exchange = nullptr;  // For each tile row.
  // If not null, L L' approximates diag(scale) A diag(scale).
  const double* scale = nullptr;
  // Set to 1 on meeting a pivot that is not positive or a value not finite.
  int* failed = nullptr;
};

// Where a split panel writes its rows below its own square a second time, as
// FP16 operands for cuBLAS. A row has a left operand and then a right one:
//
//   left   ... lo hi ... hi ...      at `cross`, `cross` + the panel's width
//   right  ... hi lo ... hi ...      and `high` in each
//
// so that left right' = lo hi' + hi lo' + hi hi'. All counts are of halves.
struct PanelOperand {
  void* rows = nullptr;
  int depth = 0;  // The length of each operand.
  int cross = 0;
  int high = 0;
};

// Tile columns [begin, end) of a factorisation.
struct TilePanel {
  int begin = 0;
  int end = 0;
  MatrixView matrix;
  double shift = 0.0;  // Relative to the diagonal.
  // What earlier panels take from this one, row-major from its first diagonal
  // entry. Null for the first panel.
  const float* update = nullptr;
  int update_stride = 0;
  PanelOperand operand;
  // For each tile row, its last finished column; and the panel's last job.
  int* row_progress = nullptr;
  int* job_counter = nullptr;
};

// Whether this build has the kernels for the current device.
bool TileKernelsAreAvailable();

void LaunchTilePanelFactorization(const TileMatrix& factor,
                                  const TilePanel& panel, int max_blocks,
                                  cudaStream_t stream);

std::int64_t TileSolveWorkspaceBytes(int num_tile_rows);

// The arguments of Factorization::Solve.
struct TileSolve {
  const double* rhs = nullptr;
  double* solution = nullptr;
  const CgState* cg = nullptr;
  // Multiplying by a tile's inverse loses no accuracy in A's own norm, but can
  // leave a large residual. In FP64, this solves again for what it leaves.
  bool is_backward_stable = false;
  void* workspace = nullptr;
};

void LaunchTileSolve(const TileMatrix& factor, const TileSolve& solve,
                     cudaStream_t stream);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_TILE_KERNELS_H_
