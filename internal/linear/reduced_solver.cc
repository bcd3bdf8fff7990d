#include "linear/reduced_solver.h"

#include <string>

#include "linear/dense_reduced_solver.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

// A sparse factorisation can win only if the dense one takes much longer than
// the elimination does: more operations than this for each Jacobian value.
constexpr double kDenseOperationsPerValue = Executor::kIsDevice ? 1e6 : 1e3;

}  // namespace

std::unique_ptr<ReducedSolver> ReducedSolver::Create(
    Executor& executor, const LinearSolverOptions& options,
    const ReducedSystem& system, LinearSolverStatistics* statistics) {
  const double size = system.structure.columns.num_reduced_columns();
  if (options.type == ceres::SPARSE_SCHUR &&
      size * size * size / 3 >
          kDenseOperationsPerValue *
              static_cast<double>(system.structure.num_jacobian_values)) {
    throw LeftToCeres(
        "a reduced system of size " +
        std::to_string(system.structure.columns.num_reduced_columns()) +
        " needs a sparse factorisation");
  }
  return CreateDenseReducedSolver(executor, options, system, statistics);
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
