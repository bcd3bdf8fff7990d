#include "linear/sparse_reduced_solver.h"

#include <utility>

#include "linear/cholmod_cholesky.h"
#include "linear/sparse_schur_matrix.h"
#include "linear/tile_cholesky.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

constexpr int kLanesPerCell = 8;

// Fills the tiles with the lower triangle of S in its new order, and with the
// identity in the rows between.
void LoadTiles(Executor& executor, const SparseSchurMatrix& matrix,
               const TilePosition* positions, const SparseTiles tiles) {
  const int size = tiles.tile_size;
  executor.Zero(tiles.values, (tiles.Values(tiles.num_tiles) - tiles.values) *
                                  std::int64_t{sizeof(double)});
  executor.ForEach(
      std::int64_t{tiles.num_tile_columns} * size,
      [=] CERES_GPU_KERNEL(std::int64_t row) {
        const auto index = static_cast<int>(row % size);
        tiles.Values(
            tiles.column_begin[row / size])[tiles.Offset(index, index)] = 1;
      });
  const CellMatrix::View s = matrix.blocks.view;
  const double* values = matrix.values.data();
  executor.ForEachTeam<kLanesPerCell>(
      s.num_cells,
      [=] CERES_GPU_KERNEL(std::int64_t k, Team<kLanesPerCell> team) {
        const Cell cell = s.cells[k];
        const std::int32_t first_column = s.column_begin[cell.column_block];
        const std::int64_t width = s.width(cell.column_block);
        // Most cells lie in one tile.
        std::int32_t tile_row = -1;
        std::int32_t tile_column = -1;
        double* tile = nullptr;
        for (int r = 0; r < cell.height(); ++r) {
          const TilePosition a = positions[cell.first_row + r];
          for (int c = (first_column == cell.first_row ? r : 0) + team.lane;
               c < width; c += team.size) {
            const TilePosition b = positions[first_column + c];
            const bool a_is_lower =
                a.tile != b.tile ? a.tile > b.tile : a.index > b.index;
            const TilePosition row = a_is_lower ? a : b;
            const TilePosition column = a_is_lower ? b : a;
            if (row.tile != tile_row || column.tile != tile_column) {
              tile_row = row.tile;
              tile_column = column.tile;
              tile = tiles.Values(tiles.Find(tile_row, tile_column));
            }
            tile[tiles.Offset(row.index, column.index)] =
                values[cell.offset() + r * width + c];
          }
        }
      });
}

// Copies a vector into the tiles' order, or out of it.
void Permute(Executor& executor, const Buffer<TilePosition>& positions,
             std::int64_t tile_size, bool into_tiles, const double* from,
             double* to) {
  const TilePosition* position = positions.data();
  executor.ForEach(positions.size(), [=] CERES_GPU_KERNEL(std::int64_t i) {
    const std::int64_t row = position[i].tile * tile_size + position[i].index;
    to[into_tiles ? row : i] = from[into_tiles ? i : row];
  });
}

class TileReducedSolver final : public FormedReducedSolver {
 public:
  TileReducedSolver(Executor& executor, const ReducedSystem& system,
                    Buffer<std::uint64_t> pattern, const TilePlan& plan)
      : FormedReducedSolver(executor, system),
        executor_(executor),
        matrix_(executor, system.structure, std::move(pattern)),
        positions_(ToBuffer(executor, plan.positions)),
        column_begin_(ToBuffer(executor, plan.column_begin)),
        rows_(ToBuffer(executor, plan.rows)),
        columns_(ToBuffer(executor, plan.columns)),
        by_row_(ToBuffer(executor, plan.by_row)),
        by_row_begin_(ToBuffer(executor, plan.by_row_begin)),
        values_(executor.memory(),
                rows_.size() * plan.tile_size * plan.tile_size),
        vector_(executor.memory(), (column_begin_.size() - 1) * plan.tile_size),
        tiles_{plan.tile_size,
               static_cast<std::int32_t>(column_begin_.size() - 1),
               static_cast<std::int32_t>(rows_.size()),
               column_begin_.data(),
               rows_.data(),
               columns_.data(),
               by_row_.data(),
               by_row_begin_.data(),
               values_.data()},
        cholesky_(TileCholesky::Create(executor, tiles_)) {}

  LinearSolveResult Solve(const double* rhs, double,
                          double* solution) override {
    LoadTiles(executor_, matrix_, positions_.data(), tiles_);
    executor_.Zero(vector_.data(), vector_.bytes());
    Permute(executor_, positions_, tiles_.tile_size, true, rhs, vector_.data());
    if (!cholesky_->FactorAndSolve(vector_.data())) return {false};
    Permute(executor_, positions_, tiles_.tile_size, false, vector_.data(),
            solution);
    return {};
  }

 private:
  SchurTarget target() override { return matrix_.target(); }

  Executor& executor_;
  SparseSchurMatrix matrix_;
  const Buffer<TilePosition> positions_;
  const Buffer<std::int32_t> column_begin_;
  const Buffer<std::int32_t> rows_;
  const Buffer<std::int32_t> columns_;
  const Buffer<std::int32_t> by_row_;
  const Buffer<std::int32_t> by_row_begin_;
  Buffer<double> values_;
  Buffer<double> vector_;
  const SparseTiles tiles_;
  std::unique_ptr<TileCholesky> cholesky_;
};

class CholmodReducedSolver final : public FormedReducedSolver {
 public:
  CholmodReducedSolver(Executor& executor, const ReducedSystem& system,
                       Buffer<std::uint64_t> pattern, const SparsePlan& plan)
      : FormedReducedSolver(executor, system),
        executor_(executor),
        matrix_(executor, system.structure, std::move(pattern)),
        vector_(HostMemory(), system.size()),
        cholesky_(CholmodCholesky::Create(plan.graph, plan.cholmod_order,
                                          executor.num_threads())) {}

  LinearSolveResult Solve(const double* rhs, double,
                          double* solution) override {
    const Borrowed<double> values =
        BorrowForHost<double>(executor_, matrix_.values.data(),
                              matrix_.values.size() - kValuePadding);
    executor_.Export(vector_.data(), rhs, vector_.bytes());
    if (!cholesky_->FactorAndSolve(values.data, vector_.data())) return {false};
    executor_.Import(solution, vector_.data(), vector_.bytes());
    return {};
  }

 private:
  SchurTarget target() override { return matrix_.target(); }

  Executor& executor_;
  SparseSchurMatrix matrix_;
  Buffer<double> vector_;
  std::unique_ptr<CholmodCholesky> cholesky_;
};

}  // namespace

std::unique_ptr<ReducedSolver> CreateSparseReducedSolver(
    Executor& executor, const ReducedSystem& system,
    Buffer<std::uint64_t> pattern, const SparsePlan& plan,
    LinearSolverStatistics* statistics) {
  statistics->reduced_solver =
      plan.tiles ? "tile-sparse Cholesky" : "CHOLMOD on the host";
  statistics->precisions.insert("FP64");
  if (plan.tiles)
    return std::make_unique<TileReducedSolver>(executor, system,
                                               std::move(pattern), *plan.tiles);
  return std::make_unique<CholmodReducedSolver>(executor, system,
                                                std::move(pattern), plan);
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
