// Threads take the tiles in order, and then the pieces of the two
// substitutions. Those overlap with the end of the factorisation.

#include <atomic>
#include <thread>

#include "cholesky/tile_routines.h"
#include "linear/tile_cholesky.h"

namespace ceres_gpu::internal::host {
namespace {

// With fewer tiles for each thread, threads mostly wait for each other.
constexpr int kMinTilesPerThread = 32;

// y -= a x, for `size` values.
void SubtractMultiple(int size, const double* a, double x, double* y) {
  ForEachLaneGroup<4>(size, [&](int i, auto zero) {
    AddLanes(y + i, -x * LoadLanes<decltype(zero)>(a + i));
  });
}

double Dot(int size, const double* a, const double* b) {
  Lanes<4> sums = {};
  int i = 0;
  for (; i + 4 <= size; i += 4)
    sums += LoadLanes<Lanes<4>>(a + i) * LoadLanes<Lanes<4>>(b + i);
  for (; i < size; ++i) sums[0] += a[i] * b[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

class CpuTileCholesky final : public TileCholesky {
 public:
  CpuTileCholesky(Executor& executor, const SparseTiles& tiles)
      : num_threads_(std::min(executor.num_threads(),
                              tiles.num_tiles / kMinTilesPerThread + 1)),
        tiles_(tiles),
        size_(tiles.tile_size),
        is_done_(tiles.num_tiles + 2 * std::int64_t{tiles.num_tile_columns}) {}

  bool FactorAndSolve(double* vector) override {
    failed_ = false;
    for (std::atomic<bool>& flag : is_done_)
      flag.store(false, std::memory_order_relaxed);
    const auto num_tasks = static_cast<std::int64_t>(is_done_.size());
    ParallelFor(num_threads_, num_tasks, [&](std::int64_t task, int) {
      if (task < ForwardTask(0)) {
        FinishTile(static_cast<std::int32_t>(task));
      } else if (task < ForwardTask(tiles_.num_tile_columns)) {
        RunVectorized<4>(
            [&](auto) { SubstituteForward(task - ForwardTask(0), vector); });
      } else {
        RunVectorized<4>(
            [&](auto) { SubstituteBackward(BackwardTask(0) - task, vector); });
      }
      is_done_[task].store(true, std::memory_order_release);
    });
    return !failed_;
  }

 private:
  std::int64_t ForwardTask(std::int64_t row) const {
    return tiles_.num_tiles + row;
  }
  std::int64_t BackwardTask(std::int64_t column) const {
    return static_cast<std::int64_t>(is_done_.size()) - 1 - column;
  }

  void Await(std::int64_t task) const {
    while (!is_done_[task].load(std::memory_order_acquire))
      std::this_thread::yield();
  }

  const double* Finished(std::int32_t tile) const {
    Await(tile);
    return tiles_.Values(tile);
  }

  void FinishTile(std::int32_t tile) {
    if (failed_) return;
    const std::int32_t i = tiles_.rows[tile];
    const std::int32_t j = tiles_.columns[tile];
    double* values = tiles_.Values(tile);
    for (std::int32_t k = tiles_.by_row_begin[j];
         k < tiles_.by_row_begin[j + 1]; ++k) {
      const std::int32_t right = tiles_.by_row[k];
      const std::int32_t left = tiles_.Find(i, tiles_.columns[right]);
      if (left >= 0)
        routines_.subtract_product(size_, size_, Finished(left),
                                   Finished(right), values);
    }
    if (i != j) {
      routines_.solve(size_, size_, Finished(tiles_.column_begin[j]), values);
    } else if (!routines_.factor(size_, size_, values)) {
      failed_ = true;
    }
  }

  // y(i) = L(i, i)^-1 (b(i) - sum over k < i of L(i, k) y(k)).
  void SubstituteForward(std::int64_t i, double* vector) const {
    double* own = vector + i * size_;
    for (std::int32_t k = tiles_.by_row_begin[i];
         k < tiles_.by_row_begin[i + 1]; ++k) {
      const std::int64_t column = tiles_.columns[tiles_.by_row[k]];
      const double* l = Finished(tiles_.by_row[k]);
      Await(ForwardTask(column));
      for (int c = 0; c < size_; ++c, l += size_)
        SubtractMultiple(size_, l, vector[column * size_ + c], own);
    }
    const double* l = Finished(tiles_.column_begin[i]);
    for (int c = 0; c < size_; ++c, l += size_) {
      own[c] /= l[c];
      SubtractMultiple(size_ - c - 1, l + c + 1, own[c], own + c + 1);
    }
  }

  // x(j) = L(j, j)^-T (y(j) - sum over i > j of L(i, j)' x(i)).
  void SubstituteBackward(std::int64_t j, double* vector) const {
    double* own = vector + j * size_;
    const std::int32_t diagonal = tiles_.column_begin[j];
    // Every forward task that reads y(j) must be done before it changes.
    Await(ForwardTask(j));
    for (std::int32_t tile = diagonal + 1; tile < tiles_.column_begin[j + 1];
         ++tile)
      Await(ForwardTask(tiles_.rows[tile]));
    for (std::int32_t tile = tiles_.column_begin[j + 1] - 1; tile > diagonal;
         --tile) {
      const std::int64_t row = tiles_.rows[tile];
      const double* l = tiles_.Values(tile);
      Await(BackwardTask(row));
      for (int c = 0; c < size_; ++c, l += size_)
        own[c] -= Dot(size_, l, vector + row * size_);
    }
    for (int c = size_ - 1; c >= 0; --c) {
      const double* l = tiles_.Values(diagonal) + std::int64_t{c} * size_;
      own[c] = (own[c] - Dot(size_ - c - 1, l + c + 1, own + c + 1)) / l[c];
    }
  }

  const TileRoutines<double> routines_ = EigenTileRoutines<double>();
  const int num_threads_;
  const SparseTiles tiles_;
  const int size_;
  // By task: the tiles, the forward pieces, and the backward ones.
  std::vector<std::atomic<bool>> is_done_;
  std::atomic<bool> failed_ = false;
};

}  // namespace

// For four cores, whatever the machine has, since the choice must not depend on
// the number of threads.
std::vector<TileCosts> TileCholesky::Costs(Executor&) {
  return {{kHostTileMultiple, 2.2e-6, 2e-5},
          {2 * kHostTileMultiple, 1.3e-5, 1e-4}};
}

double Fp64Slowdown(Executor&) { return 1; }

std::unique_ptr<TileCholesky> TileCholesky::Create(Executor& executor,
                                                   const SparseTiles& tiles) {
  return std::make_unique<CpuTileCholesky>(executor, tiles);
}

}  // namespace ceres_gpu::internal::host
