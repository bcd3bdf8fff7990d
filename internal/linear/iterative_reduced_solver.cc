#include "linear/iterative_reduced_solver.h"

#include <string>
#include <utility>

#include "linear/implicit_schur.h"
#include "linear/reduced_cg.h"
#include "linear/schur_diagonal.h"
#include "linear/sparse_schur_matrix.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

constexpr int kLanesPerRow = 32;
constexpr int kLanesPerLine = 4;

ConjugateGradients::Preconditioner AsPreconditioner(const BlockJacobi& jacobi) {
  return {
      [&](const double* x, double* y, const CgState*) { jacobi.Apply(x, y); }};
}

class ImplicitReducedSolver final : public ReducedSolver {
 public:
  ImplicitReducedSolver(Executor& executor, const LinearSolverOptions& options,
                        const ReducedSystem& system)
      : system_(system),
        diagonal_(executor, system.structure,
                  options.preconditioner == ceres::SCHUR_JACOBI),
        schur_(executor, system),
        jacobi_(executor, system.structure),
        cg_(executor, options, system.size(),
            system.structure.num_jacobian_values) {}

  void Eliminate(double* rhs) override {
    schur_.Eliminate(rhs);
    diagonal_.Form(system_.equations.jacobian(), schur_.factors().inverses(),
                   system_.reduced_damping(), jacobi_.blocks());
    jacobi_.Invert(system_.reduced_damping());
  }

  LinearSolveResult Solve(const double* rhs, double,
                          double* solution) override {
    return cg_.Solve(
        [this](const double* x, double* y) { schur_.Multiply(x, y); },
        AsPreconditioner(jacobi_), rhs, solution);
  }

  void BackSubstitute(double* y) override { schur_.BackSubstitute(y); }

 private:
  const ReducedSystem system_;
  SchurDiagonal diagonal_;
  ImplicitSchur schur_;
  BlockJacobi jacobi_;
  ReducedCg cg_;
};

// Copies the diagonal blocks, and turns the stored part of S into the U for
// which S = U + U'.
void SplitDiagonal(Executor& executor, const CellMatrix::View s, double* values,
                   const BlockJacobi::Blocks blocks) {
  executor.ForEachTeam<kLanesPerLine>(
      blocks.num_columns,
      [=] CERES_GPU_KERNEL(std::int64_t column, Team<kLanesPerLine> team) {
        const BlockJacobi::Blocks::Line line = blocks.LineOf(column);
        double* row = values + s.cells[s.cell_begin[line.block]].offset() +
                      line.index * line.width;
        for (int c = team.lane; c < line.width; c += team.size) {
          blocks.values[line.first_value + line.index * line.width + c] =
              row[c];
          if (c <= line.index) row[c] = c < line.index ? 0 : row[c] / 2;
        }
      });
}

// y <- y + U x; the lanes share a row's cells. Reading U bounds it.
void AddProduct(Executor& executor, const CellMatrix::View u,
                const double* values, const BlockJacobi::Blocks blocks,
                const double* x, double* y) {
  executor.ForEachTeam<kLanesPerRow>(
      blocks.num_columns,
      [=] CERES_GPU_KERNEL(std::int64_t row, Team<kLanesPerRow> team) {
        const BlockJacobi::Blocks::Line line = blocks.LineOf(row);
        double sum = 0;
        for (int k = u.cell_begin[line.block] + team.lane;
             k < u.cell_begin[line.block + 1]; k += team.size) {
          const Cell cell = u.cells[k];
          const std::int64_t width = u.width(cell.column_block);
          const double* entries = values + cell.offset() + line.index * width;
          const double* part = x + u.column_begin[cell.column_block];
          double product = 0;
          for (int c = 0; c < width; ++c) product += entries[c] * part[c];
          sum += product;
        }
        sum = team.Sum(sum);
        if (team.lane == 0) y[row] += sum;
      });
}

class ExplicitReducedSolver final : public FormedReducedSolver {
 public:
  ExplicitReducedSolver(Executor& executor, const LinearSolverOptions& options,
                        const ReducedSystem& system,
                        Buffer<std::uint64_t> pattern)
      : FormedReducedSolver(executor, system),
        executor_(executor),
        matrix_(executor, system.structure, std::move(pattern)),
        transpose_(TransposeProduct::Create(executor, matrix_.blocks.view,
                                            system.size())),
        jacobi_(executor, system.structure),
        cg_(executor, options, system.size(), matrix_.values.size()) {}

  LinearSolveResult Solve(const double* rhs, double,
                          double* solution) override {
    double* values = matrix_.values.data();
    SplitDiagonal(executor_, matrix_.blocks.view, values, jacobi_.blocks());
    jacobi_.Invert(system().reduced_damping());
    const auto multiply = [&](const double* x, double* y) {
      transpose_->Apply(values, x, nullptr, y, nullptr);
      AddProduct(executor_, matrix_.blocks.view, values, jacobi_.blocks(), x,
                 y);
    };
    return cg_.Solve(multiply, AsPreconditioner(jacobi_), rhs, solution);
  }

 private:
  SchurTarget target() override { return matrix_.target(); }

  Executor& executor_;
  SparseSchurMatrix matrix_;
  std::unique_ptr<TransposeProduct> transpose_;
  BlockJacobi jacobi_;
  ReducedCg cg_;
};

}  // namespace

std::unique_ptr<ReducedSolver> CreateImplicitReducedSolver(
    Executor& executor, const LinearSolverOptions& options,
    const ReducedSystem& system, LinearSolverStatistics* statistics) {
  statistics->reduced_solver =
      std::string("implicit CG, ") +
      ceres::PreconditionerTypeToString(options.preconditioner);
  return std::make_unique<ImplicitReducedSolver>(executor, options, system);
}

std::unique_ptr<ReducedSolver> CreateExplicitReducedSolver(
    Executor& executor, const LinearSolverOptions& options,
    const ReducedSystem& system, Buffer<std::uint64_t> pattern,
    LinearSolverStatistics* statistics) {
  statistics->reduced_solver = "explicit CG, SCHUR_JACOBI";
  return std::make_unique<ExplicitReducedSolver>(executor, options, system,
                                                 std::move(pattern));
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
