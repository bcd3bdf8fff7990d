#include "linear/dense_reduced_solver.h"

#include <algorithm>

#include "cholesky/factory.h"
#include "platform/device_error.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

std::int64_t LeadingDimension(std::int64_t size) { return RoundUp(size, 16); }

}  // namespace

double DenseSystemBytes(const LinearSolverOptions& options, std::int64_t size) {
  if (size == 0) return 0;
  // Past this size the bytes overflow; no machine is near it.
  constexpr std::int64_t kMaxSize = 1 << 28;
  const std::int64_t capped = std::min(size, kMaxSize);
  return static_cast<double>(
      capped * LeadingDimension(capped) * std::int64_t{sizeof(double)} +
      DenseCholeskyWorkspaceBytes(options.cholesky, capped));
}

DenseReducedSolver::DenseReducedSolver(Executor& executor,
                                       const LinearSolverOptions& options,
                                       const ReducedSystem& system,
                                       LinearSolverStatistics* statistics)
    : FormedReducedSolver(executor, system),
      statistics_(statistics),
      size_(system.size()) {
  if (size_ == 0) return;
  matrix_ = AllocateZeros<double>(executor, size_ * LeadingDimension(size_));
  cholesky_ = CreateDenseCholesky(options.cholesky, executor.context(), size_);
  statistics->reduced_solver = kName;
}

LinearSolveResult DenseReducedSolver::Solve(const double* rhs, double radius,
                                            double* solution) {
  if (size_ == 0) return {};
  const DenseCholesky::Result result = cholesky_->FactorAndSolve(
      {matrix_.data(), size_, LeadingDimension(size_)},
      {DenseCholesky::StoppingRule::kModelGain, radius}, rhs, solution);
  if (result.status == DenseCholesky::Status::kOutOfMemory) {
    if (!Executor::kIsDevice) throw std::bad_alloc();
    throw DeviceError(DeviceError::Kind::kOutOfMemory, result.message);
  }
  if (result.status == DenseCholesky::Status::kFatalError)
    throw DeviceError(DeviceError::Kind::kFault, result.message);
  statistics_->precisions.insert(result.precision);
  statistics_->num_low_precision_factorizations +=
      result.num_low_precision_factorizations;
  statistics_->num_refinement_iterations += result.num_refinement_iterations;
  statistics_->num_fp64_refactorizations += result.num_fp64_refactorizations;
  return {result.ok(), 1};
}

SchurTarget DenseReducedSolver::target() {
  return {matrix_.data(), LeadingDimension(size_)};
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
