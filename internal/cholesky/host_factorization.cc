#include "cholesky/host_factorization.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "Eigen/Core"
#include "cholesky/tile_routines.h"
#include "platform/memory.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

// Tiles grow only while there are this many rows of them to share out.
constexpr int kMinTileRows = 16;
// With fewer tile rows for each thread, threads mostly wait for each other.
constexpr int kTileRowsPerFactorThread = 2;
// A solve's step is a few microseconds, so it needs more to gain from a thread.
constexpr int kRowsPerSolveThread = 384;

template <class Real>
TileRoutines<Real> RoutinesFor(const DenseCholesky::Options& options) {
  return options.dense_linear_algebra_library_type == ceres::LAPACK
             ? LapackTileRoutines<Real>()
             : EigenTileRoutines<Real>();
}

int TileSize(std::int64_t size, int max_tile_size) {
  int tile_size = kHostTileMultiple;
  while (tile_size < max_tile_size && size / kMinTileRows >= 2 * tile_size)
    tile_size *= 2;
  return tile_size;
}

std::int64_t PackedEntries(std::int64_t size, std::int64_t tile_size) {
  const std::int64_t padded = RoundUp(size, tile_size);
  return padded * (padded + tile_size) / 2;
}

// The factor of a banded matrix decays into FP32's subnormal numbers, which are
// negligible beside a unit diagonal but slow an x86 processor a hundredfold.
class ScopedFlushToZero {
#ifdef __SSE__
 public:
  explicit ScopedFlushToZero(bool flush) {
    if (flush) _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  }
  ~ScopedFlushToZero() { _MM_SET_FLUSH_ZERO_MODE(previous_); }

 private:
  unsigned previous_ = _MM_GET_FLUSH_ZERO_MODE();
#else
 public:
  explicit ScopedFlushToZero(bool) {}
#endif
};

void AwaitMoreThan(int value, const std::atomic<int>& counter) {
  while (counter.load(std::memory_order_acquire) <= value)
    std::this_thread::yield();
}

template <class Real>
class HostFactorization final : public Factorization {
 public:
  HostFactorization(const DenseCholesky::Options& options, std::int64_t size)
      : routines_(RoutinesFor<Real>(options)),
        num_threads_(std::min(options.num_threads, HardwareThreads())),
        size_(size),
        tile_size_(TileSize(size, routines_.max_tile_size)),
        num_tile_rows_(static_cast<int>(CeilDiv(size, tile_size_))),
        tiles_(HostMemory(), PackedEntries(size, tile_size_)),
        vector_(HostMemory(), size) {}

  const char* precision() const override { return kIsFp64 ? "FP64" : "FP32"; }

  void Factorize(const MatrixView& matrix, const double* scale,
                 double shift) override {
    scale_ = scale;
    failed_ = false;
    // Column by column, but each diagonal tile as early as it can come, since a
    // whole column waits for it.
    std::vector<std::pair<int, int>> tasks = {{0, 0}};
    for (int j = 0; j < num_tile_rows_; ++j) {
      for (int i = j + 1; i < num_tile_rows_; ++i) {
        tasks.emplace_back(i, j);
        if (i == j + 1) tasks.emplace_back(i, i);
      }
    }
    std::vector<std::atomic<int>> row_progress(num_tile_rows_);
    const std::shared_ptr<void> confined = routines_.confine_threads();
    ParallelFor(
        std::min(num_threads_, num_tile_rows_ / kTileRowsPerFactorThread),
        static_cast<std::int64_t>(tasks.size()), [&](std::int64_t task, int) {
          const ScopedFlushToZero flush(!kIsFp64);
          const auto [i, j] = tasks[task];
          if (!failed_) LoadTile(matrix, shift, i, j);
          for (int k = 0; k < j; ++k) {
            AwaitMoreThan(k, row_progress[i]);
            AwaitMoreThan(k, row_progress[j]);
            if (failed_) continue;
            routines_.subtract_product(tile_size_, Rows(i), Tile(i, k),
                                       Tile(j, k), Tile(i, j));
          }
          if (i != j) AwaitMoreThan(j, row_progress[j]);
          if (!failed_) FinishTile(i, j);
          row_progress[i].store(j + 1, std::memory_order_release);
        });
  }

  void Solve(const double* rhs, double* solution, const CgState* cg) override {
    if (failed_) return;
    const double magnitude = cg != nullptr ? cg->residual_norm : 1.0;
    Real* vector = vector_.data();
    for (std::int64_t i = 0; i < size_; ++i)
      vector[i] = static_cast<Real>(rhs[i] * Scale(i) / magnitude);
    Substitute();
    for (std::int64_t i = 0; i < size_; ++i) {
      solution[i] = vector[i] * Scale(i) * magnitude;
      if (!std::isfinite(solution[i])) failed_ = true;
    }
  }

  bool Succeeded() override { return !failed_.exchange(false); }

 private:
  static constexpr bool kIsFp64 = std::is_same_v<Real, double>;
  using Matrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>;
  using Vector = Eigen::Matrix<Real, Eigen::Dynamic, 1>;

  double Scale(std::int64_t i) const { return kIsFp64 ? 1.0 : scale_[i]; }
  std::int64_t First(int i) const { return std::int64_t{i} * tile_size_; }
  int Rows(int i) const {
    return static_cast<int>(std::min(First(i + 1), size_) - First(i));
  }
  Real* Tile(int i, int j) {
    return tiles_.data() + (First(i) * (i + 1) / 2 + First(j)) * tile_size_;
  }

  void LoadTile(const MatrixView& matrix, double shift, int i, int j) {
    const int rows = Rows(i);
    const std::int64_t first_row = First(i);
    Real* out = Tile(i, j);
    if (i == j || rows < tile_size_)
      std::fill_n(out, tile_size_ * tile_size_, Real{0});
    for (int c = 0; c < Rows(j); ++c, out += tile_size_) {
      const std::int64_t column = First(j) + c;
      const double* in =
          matrix.values + column * matrix.leading_dimension + first_row;
      const double column_scale = Scale(column);
      for (int r = i == j ? c : 0; r < rows; ++r)
        out[r] = static_cast<Real>(in[r] * Scale(first_row + r) * column_scale);
      if (i == j) out[c] += static_cast<Real>(shift);
    }
  }

  void FinishTile(int i, int j) {
    Real* tile = Tile(i, j);
    if (i != j) return routines_.solve(tile_size_, Rows(i), Tile(j, j), tile);
    if (!routines_.factor(tile_size_, Rows(i), tile)) failed_ = true;
    // Not every library takes a NaN for a bad pivot.
    for (int r = 0; r < Rows(i); ++r) {
      if (!std::isfinite(tile[r * tile_size_ + r])) failed_ = true;
    }
  }

  // vector_ = (L L')^-1 vector_. The first tasks each finish one piece of the
  // forward substitution, and the others one of the backward.
  void Substitute() {
    const int last = num_tile_rows_ - 1;
    const auto piece = [&](int i) {
      return Eigen::Map<Vector>(vector_.data() + First(i), Rows(i));
    };
    const Eigen::OuterStride<> stride(tile_size_);
    const auto tile = [&](int i, int j) {
      return Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>(
          Tile(i, j), Rows(i), Rows(j), stride);
    };
    std::atomic<int> num_finished = 0;
    ParallelFor(
        std::min(num_threads_, static_cast<int>(size_ / kRowsPerSolveThread)),
        2 * std::int64_t{num_tile_rows_}, [&](std::int64_t number, int) {
          const ScopedFlushToZero flush(!kIsFp64);
          const int task = static_cast<int>(number);
          const int own = task <= last ? task : 2 * last + 1 - task;
          const auto diagonal = tile(own, own);
          const auto lower = diagonal.template triangularView<Eigen::Lower>();
          if (task <= last) {
            for (int j = 0; j < own; ++j) {
              AwaitMoreThan(j, num_finished);
              piece(own).noalias() -= tile(own, j) * piece(j);
            }
            lower.solveInPlace(piece(own));
          } else {
            AwaitMoreThan(last, num_finished);
            for (int i = last; i > own; --i) {
              AwaitMoreThan(2 * last + 1 - i, num_finished);
              piece(own).noalias() -= tile(i, own).transpose() * piece(i);
            }
            lower.transpose().solveInPlace(piece(own));
          }
          num_finished.store(task + 1, std::memory_order_release);
        });
  }

  const TileRoutines<Real> routines_;
  const int num_threads_;
  const std::int64_t size_;
  const int tile_size_;
  const int num_tile_rows_;
  Buffer<Real> tiles_;  // Row after row of the lower triangle.
  Buffer<Real> vector_;
  const double* scale_ = nullptr;
  std::atomic<bool> failed_ = false;
};

}  // namespace

std::unique_ptr<Factorization> CreateHostFactorization(
    const DenseCholesky::Options& options, Precision precision,
    std::int64_t size) {
  if (precision == Precision::kFp64)
    return std::make_unique<HostFactorization<double>>(options, size);
  return std::make_unique<HostFactorization<float>>(options, size);
}

std::int64_t HostFactorizationBytes(const DenseCholesky::Options& options,
                                    std::int64_t size) {
  const int tile_size =
      TileSize(size, RoutinesFor<double>(options).max_tile_size);
  return (PackedEntries(size, tile_size) + size) * std::int64_t{sizeof(double)};
}

}  // namespace ceres_gpu::internal
