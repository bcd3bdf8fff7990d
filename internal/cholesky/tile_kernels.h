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

// What the tiles below a diagonal tile need of it, in FP64: its 36 lower 8 x 8
// blocks and the inverses of the 8 diagonal ones.
inline constexpr int kPivotBlockEntries = (36 + 8) * 64;

// A split entry is 2^14 times the true one, which is at most 1. That keeps the
// high half finite and the low half of all but negligible entries normal.
inline constexpr float kSplitScale = 16384.0F;

// Each row of a panel's cuBLAS operand has four planes, [hi | lo | hi | hi].
// The product of its last three planes with its first three is
// lo hi' + hi lo' + hi hi'. Tensor cores truncate sums, so the large term comes
// last.
inline constexpr int kOperandPlanes = 4;

enum class TileFormat {
  kFp64,
  kSplitFp16,  // An FP16 high half and an FP16 low half for each entry.
};

struct TileMatrix {
  TileFormat format = TileFormat::kFp64;
  std::int64_t size = 0;
  int num_tile_rows = 0;
  void* tiles = nullptr;
  // If not null, L L' approximates diag(scale) A diag(scale).
  const double* scale = nullptr;
  // Set to 1 on meeting a pivot that is not positive or a value not finite.
  int* failed = nullptr;
};

// Tile columns [begin, end) of a factorisation.
struct TilePanel {
  int begin = 0;
  int end = 0;
  MatrixView matrix;
  double shift = 0.0;  // Relative to the diagonal.
  // What earlier panels take from this one: row-major from its first diagonal
  // entry, `width` entries a row. Null for the first panel.
  const float* update = nullptr;
  // Receives the FP16 operand rows below the panel's own square, of
  // kOperandPlanes * `width` halves each. Null for the last panel.
  void* operand = nullptr;
  int width = 0;
  double* pivot_blocks = nullptr;  // kPivotBlockEntries for each tile row.
  // Zero before the factorisation: one counter for each tile row, and one for
  // this panel.
  int* row_progress = nullptr;
  int* next_job = nullptr;
};

// Whether this build has the kernels for the current device.
bool TileKernelsAreAvailable();

void LaunchTilePanelFactorization(const TileMatrix& factor,
                                  const TilePanel& panel, int max_blocks,
                                  cudaStream_t stream);

std::int64_t TileSolveWorkspaceBytes(int num_tile_rows);

// solution = (L L')^-1 rhs, undoing the scale; the two may be one array. `cg`
// is as in Factorization::Solve.
void LaunchTileSolve(const TileMatrix& factor, const double* rhs,
                     double* solution, const CgState* cg, void* workspace,
                     cudaStream_t stream);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_TILE_KERNELS_H_
