#include "linear/method_costs.h"

#include <algorithm>

#include "linear/dense_reduced_solver.h"
#include "linear/tile_cholesky.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

// In seconds.
struct Rates {
  double launches;        // For each phase.
  double jacobian_value;  // A pass over the Jacobian takes one for each value,
  double jacobian_cell;   // or one of these for each cell if that is longer.
  double product_entry;   // For each entry of a block product.
  double planning_block;  // For each block of S.
  double dense_column;    // The dense solve takes n of these,
  double dense_cube;      // and n^3 of these, in FP64.
  double mixed_cube;
  double factor_entry;  // A further solve takes n^2 of these.
};
constexpr Rates kRates = Executor::kIsDevice
                             ? Rates{4e-5,   4e-12, 5e-11,   1.7e-12, 1e-7,
                                     1.7e-7, 9e-15, 2.4e-15, 3e-12}
                             : Rates{2e-6, 1.5e-10, 1.8e-9, 1e-10, 5e-8,
                                     2e-7, 3.3e-12, 1e-12,  3e-10};
// For each value of the Jacobian. On a device, evaluation hardly counts.
constexpr double kHostEvaluationPerValue = 1.5e-9;
// Inexact steps take about this many more, for each exact one.
constexpr double kExtraInexactSteps = 0.25;

// The pairs of row blocks, itself included, that share an eliminated block.
double CountPairs(Executor& executor, const CellMatrix::View e) {
  return executor
      .Reduce<double>(e.num_column_blocks,
                      [=] CERES_GPU_KERNEL(std::int64_t block) {
                        const double rows = e.by_column_begin[block + 1] -
                                            e.by_column_begin[block];
                        return rows * (rows + 1) / 2;
                      })
      .Get();
}

}  // namespace

MethodCosts::MethodCosts(Executor& executor, const LinearSolverOptions& options,
                         const Structure& structure) {
  const ColumnLayout& columns = structure.columns;
  const CellMatrix::View& f = structure.f.view;
  const double size = columns.num_reduced_columns();
  const double num_blocks = std::max(1, columns.num_reduced_blocks());
  const double width = size / num_blocks;
  const auto num_values = static_cast<double>(structure.num_jacobian_values);
  const double pass =
      kRates.launches +
      std::max(kRates.jacobian_value * num_values,
               kRates.jacobian_cell *
                   (1.0 * f.num_cells + structure.e.view.num_cells));
  // Blocks that many rows share, such as intrinsics, add little to this.
  const double num_products =
      CountPairs(executor, structure.e.view) + 2.0 * f.num_cells;

  forming_seconds =
      4 * pass + kRates.product_entry * num_products * width * width;
  // A cell of Z has 48 bytes of indices, and a device lists each product in 8.
  forming_bytes = std::min<double>(f.num_cells, structure.e.view.num_cells) *
                      (48 + 8 * width * columns.max_eliminated_size) +
                  (Executor::kIsDevice ? 8 * num_products : 0);

  const bool may_be_mixed = options.cholesky.use_mixed_precision_solves ||
                            options.cholesky.automatic_precision;
  dense_seconds =
      kRates.dense_column * size +
      size * size * size *
          (may_be_mixed ? kRates.mixed_cube
                        : kRates.dense_cube * Fp64Slowdown(executor));
  dense_solve_seconds = kRates.launches + kRates.factor_entry * size * size;
  dense_bytes = DenseSystemBytes(options, columns.num_reduced_columns());

  pattern_seconds = 8 * pass;
  planning_seconds_per_block = kRates.planning_block;
  cg_step_seconds = 8 * pass + kExtraInexactSteps * kHostEvaluationPerValue *
                                   options.host_evaluated_share * num_values;
  cg_iteration_seconds = 3 * pass;
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
