#include "linear/reduced_cg.h"

#include <memory>
#include <utility>

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

constexpr int kStepsBeforeFirstLook = 4;

// A product with more values than this takes a device longer than a look at
// whether it is still needed, several times over.
constexpr std::int64_t kMinValuesToLook = 8 << 20;

std::unique_ptr<CgBackend> CreateCgBackend(Executor& executor) {
#ifdef __CUDACC__
  return CreateDeviceCgBackend(executor.context());
#else
  static_cast<void>(executor);
  return CreateHostCgBackend();
#endif
}

}  // namespace

ReducedCg::ReducedCg(Executor& executor, const LinearSolverOptions& options,
                     std::int64_t size, std::int64_t num_values)
    : executor_(executor),
      options_(options),
      looks_first_(Executor::kIsDevice && num_values > kMinValuesToLook),
      cg_(CreateCgBackend(executor), size) {}

LinearSolveResult ReducedCg::Solve(
    const Multiply& multiply, ConjugateGradients::Preconditioner preconditioner,
    const double* rhs, double* solution) {
  ConjugateGradients::System system;
  system.multiply = [&](const double* x, double* y, const CgState* state) {
    if (!looks_first_ || ReadValue(executor_, state).running()) multiply(x, y);
  };
  system.preconditioner = std::move(preconditioner);
  system.rhs = rhs;
  CgStoppingRule rule;
  rule.min_iterations = options_.min_iterations;
  rule.max_iterations = options_.max_iterations;
  rule.eta = options_.eta;
  const CgState state =
      cg_.Solve(system, rule, kStepsBeforeFirstLook, solution);
  return {state.status != CgStatus::kBreakdown, state.num_iterations,
          state.status == CgStatus::kConverged};
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
