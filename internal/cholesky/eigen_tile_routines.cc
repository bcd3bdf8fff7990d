// Eigen factors the diagonal tiles. It picks its vector instructions when it is
// compiled, which in a portable build means SSE2, so the other tiles, which
// hold nearly all the work, go through one register-blocked loop that is
// compiled for each instruction set.

#include <cstring>

#include "Eigen/Cholesky"
#include "Eigen/Core"
#include "ceres_gpu/host_device.h"
#include "cholesky/tile_routines.h"
#include "platform/vector_dispatch.h"

namespace ceres_gpu::internal {
namespace {

// A block of a tile, in as many vector registers as leaves room for operands.
template <class Real, int kDoublesPerVector>
class RegisterBlock {
  static constexpr int kVectorBytes = kDoublesPerVector * sizeof(double);
  static constexpr int kLanes = kVectorBytes / sizeof(Real);
  static constexpr int kVectors = 3;
  using Vector [[gnu::vector_size(kVectorBytes)]] = Real;

 public:
  static constexpr int kRows = kVectors * kLanes;
  static constexpr int kColumns = kDoublesPerVector == 8 ? 8 : 4;
  static_assert(kHostTileMultiple % kRows == 0 &&
                kHostTileMultiple % kColumns == 0);

  RegisterBlock(const Real* c, int stride) : stride_(stride) {
    CERES_GPU_UNROLL
    for (int j = 0; j < kColumns; ++j) {
      CERES_GPU_UNROLL
      for (int v = 0; v < kVectors; ++v)
        std::memcpy(&block_[j][v], c + j * stride_ + v * kLanes, kVectorBytes);
    }
  }

  // block -= a b', over `depth` columns.
  void SubtractProduct(const Real* a, const Real* b, int depth) {
    for (int k = 0; k < depth; ++k, a += stride_, b += stride_) {
      Vector column[kVectors];
      CERES_GPU_UNROLL
      for (int v = 0; v < kVectors; ++v)
        std::memcpy(&column[v], a + v * kLanes, kVectorBytes);
      CERES_GPU_UNROLL
      for (int j = 0; j < kColumns; ++j) {
        CERES_GPU_UNROLL
        for (int v = 0; v < kVectors; ++v) block_[j][v] -= column[v] * b[j];
      }
    }
  }

  // block = block l^-T.
  void Substitute(const Real* l) {
    CERES_GPU_UNROLL
    for (int k = 0; k < kColumns; ++k, l += stride_) {
      const Real inverse = 1 / l[k];
      CERES_GPU_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        block_[k][v] *= inverse;
        CERES_GPU_UNROLL
        for (int j = k + 1; j < kColumns; ++j)
          block_[j][v] -= block_[k][v] * l[j];
      }
    }
  }

  void Store(Real* c) const {
    CERES_GPU_UNROLL
    for (int j = 0; j < kColumns; ++j) {
      CERES_GPU_UNROLL
      for (int v = 0; v < kVectors; ++v)
        std::memcpy(c + j * stride_ + v * kLanes, &block_[j][v], kVectorBytes);
    }
  }

 private:
  Vector block_[kColumns][kVectors];
  std::ptrdiff_t stride_;
};

template <class Real>
bool Factor(int tile_size, int rows, Real* a) {
  using Matrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>;
  Eigen::Map<Matrix> tile(a, tile_size, tile_size);
  Eigen::Ref<Matrix> corner = tile.topLeftCorner(rows, rows);
  return Eigen::LLT<Eigen::Ref<Matrix>>(corner).info() == Eigen::Success;
}

template <class Real>
void Solve(int tile_size, int rows, const Real* l, Real* b) {
  RunVectorized([=](auto width) {
    using Block = RegisterBlock<Real, decltype(width)::value>;
    for (int i = 0; i < rows; i += Block::kRows) {
      for (int j = 0; j < tile_size; j += Block::kColumns) {
        Real* out = b + j * tile_size + i;
        Block block(out, tile_size);
        block.SubtractProduct(b + i, l + j, j);
        block.Substitute(l + j * tile_size + j);
        block.Store(out);
      }
    }
  });
}

template <class Real>
void SubtractProduct(int tile_size, int rows, const Real* a, const Real* b,
                     Real* c) {
  RunVectorized([=](auto width) {
    using Block = RegisterBlock<Real, decltype(width)::value>;
    for (int i = 0; i < rows; i += Block::kRows) {
      const int columns = a == b ? i + Block::kRows : tile_size;
      for (int j = 0; j < columns; j += Block::kColumns) {
        Real* out = c + j * tile_size + i;
        Block block(out, tile_size);
        block.SubtractProduct(a + i, b + j, tile_size);
        block.Store(out);
      }
    }
  });
}

}  // namespace

template <class Real>
TileRoutines<Real> EigenTileRoutines() {
  return {Factor<Real>, Solve<Real>, SubtractProduct<Real>,
          [] { return std::shared_ptr<void>(); }, 2 * kHostTileMultiple};
}

template TileRoutines<float> EigenTileRoutines();
template TileRoutines<double> EigenTileRoutines();

}  // namespace ceres_gpu::internal
