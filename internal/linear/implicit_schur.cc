#include "linear/implicit_schur.h"

#include "linear/eliminated_sizes.h"
#include "linear/row_products.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

// Four doubles are one sector of device memory.
constexpr int kLanesPerRowBlock = 4;
constexpr int kLanesPerBlock = 4;
constexpr int kPrefetchDistance = 16;

// u <- sign F x. Reading F bounds it.
void MultiplyRows(Executor& executor, const CellMatrix::View f,
                  const double* jacobian, double sign, const double* x,
                  double* u) {
  executor.ForEachTeam<kLanesPerRowBlock>(
      f.num_row_blocks, [=] CERES_GPU_KERNEL(std::int64_t row_block,
                                             Team<kLanesPerRowBlock> team) {
        const int height = f.height(row_block);
        for (int r = 0; r < height; r += 2) {
          const int next = r + 1 < height ? r + 1 : r;
          double sums[2] = {0, 0};
          AddRowProducts(f, jacobian, row_block, r, next, x, team, sums);
          for (double& sum : sums) sum = team.Sum(sum);
          if (team.lane != 0) continue;
          u[f.row_begin[row_block] + r] = sign * sums[0];
          u[f.row_begin[row_block] + next] = sign * sums[1];
        }
      });
}

// One block of ImplicitSchur::SolveBlocks; the lanes share its cells. Reading E
// bounds it.
struct SolveBlock {
  CERES_GPU_KERNEL int Size(std::int64_t block) const { return e.width(block); }

  template <int kSize>
  CERES_GPU_KERNEL void Run(std::int64_t block,
                            Team<kLanesPerBlock> team) const {
    const int size = SizeOr<kSize>(Size(block));
    const std::int32_t column = e.column_begin[block];
    const auto for_each_row = [&](const auto& visit) {
      for (int k = e.by_column_begin[block] + team.lane;
           k < e.by_column_begin[block + 1]; k += team.size) {
        if (!Executor::kIsDevice && k + kPrefetchDistance < e.num_cells)
          Prefetch(jacobian +
                   e.cells[e.by_column[k + kPrefetchDistance]].offset());
        const Cell cell = e.cells[e.by_column[k]];
        for (std::int64_t r = 0; r < cell.height(); ++r)
          visit(jacobian + cell.offset() + r * size, u[cell.first_row + r]);
      }
    };
    double w[kCapacity<kSize>];
    for (int i = 0; i < size; ++i) w[i] = 0;
    for_each_row([&](const double* row, double value) {
      for (int i = 0; i < size; ++i) w[i] -= row[i] * value;
    });
    for (int i = 0; i < size; ++i) w[i] = team.Sum(w[i]);
    const double* m = inverse_factors + TriangleOffset(column, max_size);
    double z[kCapacity<kSize>];
    MultiplyLower<kSize>(m, size, w, z);
    if (whitened_gradient != nullptr) {
      for (int i = 0; i < size; ++i) z[i] += whitened_gradient[column + i];
    }
    MultiplyLowerTransposed<kSize>(m, size, z, w);
    if (ye == nullptr) {
      for_each_row([&](const double* row, double& value) {
        double sum = value;
        for (int i = 0; i < size; ++i) sum += row[i] * w[i];
        value = sum;
      });
    } else if (team.lane == 0) {
      for (int i = 0; i < size; ++i) ye[column + i] = w[i];
    }
  }

  CellMatrix::View e;
  int max_size;
  const double* jacobian;
  const double* inverse_factors;
  const double* whitened_gradient;
  double* u;
  double* ye;
};

void MultiplyDiagonal(Executor& executor, std::int64_t size,
                      const double* diagonal, const double* x, double* y) {
  executor.ForEach(size, [=] CERES_GPU_KERNEL(std::int64_t i) {
    y[i] = diagonal[i] * x[i];
  });
}

}  // namespace

ImplicitSchur::ImplicitSchur(Executor& executor, const ReducedSystem& system)
    : executor_(executor),
      system_(system),
      factors_(executor, system.structure),
      f_transpose_(TransposeProduct::Create(executor, system.structure.f.view,
                                            system.size())),
      rows_(executor.memory(),
            Total(executor, system.structure.residual_begin)) {}

void ImplicitSchur::Eliminate(double* rhs) {
  const NormalEquations& equations = system_.equations;
  factors_.Update(equations, system_.damping);
  executor_.Zero(rows_.data(), rows_.bytes());
  SolveBlocks(true, nullptr);
  f_transpose_->Apply(
      equations.jacobian(), rows_.data(),
      equations.gradient() + system_.structure.columns.num_eliminated_columns,
      rhs, nullptr);
}

void ImplicitSchur::Multiply(const double* x, double* y) {
  const double* jacobian = system_.equations.jacobian();
  MultiplyRows(executor_, system_.structure.f.view, jacobian, -1, x,
               rows_.data());
  SolveBlocks(false, nullptr);
  MultiplyDiagonal(executor_, system_.size(), system_.reduced_damping(), x, y);
  f_transpose_->Apply(jacobian, rows_.data(), y, y, nullptr);
}

void ImplicitSchur::BackSubstitute(double* y) {
  const Structure& structure = system_.structure;
  MultiplyRows(executor_, structure.f.view, system_.equations.jacobian(), 1,
               y + structure.columns.num_eliminated_columns, rows_.data());
  SolveBlocks(true, y);
}

void ImplicitSchur::SolveBlocks(bool with_gradient, double* ye) {
  const ColumnLayout& columns = system_.structure.columns;
  ForEachSized<kLanesPerBlock>(
      executor_, columns, columns.num_eliminated_blocks(),
      SolveBlock{system_.structure.e.view, columns.max_eliminated_size,
                 system_.equations.jacobian(), factors_.inverses(),
                 with_gradient ? factors_.whitened_gradient() : nullptr,
                 rows_.data(), ye});
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
