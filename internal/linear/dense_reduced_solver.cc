#include "linear/dense_reduced_solver.h"

#include <string>

#include "cholesky/factory.h"
#include "linear/schur_product.h"
#include "platform/device_error.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

std::int64_t LeadingDimension(std::int64_t size) { return RoundUp(size, 16); }

class DenseReducedSolver final : public ReducedSolver {
 public:
  DenseReducedSolver(Executor& executor, const LinearSolverOptions& options,
                     const ReducedSystem& system,
                     LinearSolverStatistics* statistics)
      : system_(system),
        statistics_(statistics),
        size_(system.structure.columns.num_reduced_columns()),
        product_(SchurProduct::Create(
            executor, system.structure.f.view, system.eliminator.z(),
            system.structure.columns.reduced_begin_on_host)),
        matrix_(
            AllocateZeros<double>(executor, size_ * LeadingDimension(size_))),
        cholesky_(CreateDenseCholesky(options.cholesky, executor.context())) {
    statistics->reduced_solver = "dense Cholesky";
  }

  void Form() override {
    product_->Form(system_.equations.jacobian(), system_.eliminator.z_values(),
                   system_.damping, {matrix_.data(), LeadingDimension(size_)});
  }

  LinearSolveResult Solve(const double* rhs, double radius,
                          double* solution) override {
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

 private:
  const ReducedSystem system_;
  LinearSolverStatistics* statistics_;
  const std::int64_t size_;
  std::unique_ptr<SchurProduct> product_;
  // Blocks with no product are never written, and stay zero.
  Buffer<double> matrix_;
  std::unique_ptr<DenseCholesky> cholesky_;
};

}  // namespace

std::unique_ptr<ReducedSolver> CreateDenseReducedSolver(
    Executor& executor, const LinearSolverOptions& options,
    const ReducedSystem& system, LinearSolverStatistics* statistics) {
  // Past this size the bytes overflow; no machine is near it.
  constexpr std::int64_t kMaxSize = 1 << 28;
  const std::int64_t size = system.structure.columns.num_reduced_columns();
  const std::int64_t capped = std::min(size, kMaxSize);
  const std::int64_t bytes =
      capped * LeadingDimension(capped) * std::int64_t{sizeof(double)} +
      DenseCholeskyWorkspaceBytes(options.cholesky, capped);
  if (!executor.HasRoomFor(bytes)) {
    const std::string need = "dense system of size " + std::to_string(size) +
                             " needs " +
                             FormatBytes(static_cast<double>(bytes));
    if (Executor::kIsDevice)
      throw DeviceError(
          DeviceError::Kind::kOutOfMemory,
          "a " + need + " of device memory, which is more than is available");
    throw InvalidProblem("A " + need +
                         " of memory, which is more than this machine has. Use "
                         "SPARSE_SCHUR or ITERATIVE_SCHUR.");
  }
  return std::make_unique<DenseReducedSolver>(executor, options, system,
                                              statistics);
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
