// The single-threaded arithmetic of the host's tiled factorisation. Tiles are
// square and column-major, and their size is a multiple of kHostTileMultiple.
// Only a tile's first `rows` rows matter; the others are finite, and routines
// may overwrite them.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_TILE_ROUTINES_H_
#define CERES_GPU_INTERNAL_CHOLESKY_TILE_ROUTINES_H_

#include <memory>

namespace ceres_gpu::internal {

// Three AVX-512 vectors of floats.
inline constexpr int kHostTileMultiple = 48;

template <class Real>
struct TileRoutines {
  // a = chol(a), in its lower triangle. False for a pivot that is not positive.
  bool (*factor)(int tile_size, int rows, Real* a);
  // b = b l^-T, for a lower triangular l.
  void (*solve)(int tile_size, int rows, const Real* l, Real* b);
  // c -= a b'. If a is b, only the lower triangle matters.
  void (*subtract_product)(int tile_size, int rows, const Real* a,
                           const Real* b, Real* c);
  // The routines stay on the calling thread while the result lives.
  std::shared_ptr<void> (*confine_threads)();
  // Past this, a larger tile gains less than it costs in parallelism.
  int max_tile_size;
};

// For float and double.
template <class Real>
TileRoutines<Real> EigenTileRoutines();
template <class Real>
TileRoutines<Real> LapackTileRoutines();

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_TILE_ROUTINES_H_
