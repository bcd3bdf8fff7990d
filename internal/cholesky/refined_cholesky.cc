#include "cholesky/refined_cholesky.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "platform/device_error.h"

namespace ceres_gpu::internal {
namespace {

// The least damping, relative to the diagonal, that keeps a factorisation with
// 22 to 24 bits from breaking down. Levenberg-Marquardt supplies 1 / radius.
constexpr double kMinDamping = 1e-6;

constexpr double kBackwardError = 1e-15;
// Bundle adjustment then follows FP64's costs to about eight digits.
constexpr double kModelGain = 1e-6;

// Whoever asks for mixed precision gets this many steps even where FP64 would
// be quicker. A unit-diagonal condition of 1e6 needs fewer than half of them.
constexpr int kMinStepsOnRequest = 40;

// The automatic choice tries low precision if it would still win with this many
// steps, and after a loss tries again once the radius has fallen by this
// factor.
constexpr double kMinAffordableSteps = 4.0;
constexpr double kRetryRadiusRatio = 0.1;

// Whether `work` succeeded. FP64 takes other routines, so it is worth a try
// after a library's error too. A fault of the device shows again there.
template <class Work>
bool TryInLowPrecision(const Work& work) {
  try {
    return work();
  } catch (const DeviceError& error) {
    if (error.kind() == DeviceError::Kind::kOutOfMemory) throw;
    return false;
  }
}

}  // namespace

RefinedCholesky::RefinedCholesky(const DenseCholesky::Options& options,
                                 std::unique_ptr<CholeskyBackend> backend)
    : options_(options), backend_(std::move(backend)) {}

std::int64_t RefinedCholesky::WorkspaceBytes(std::int64_t size) {
  return ConjugateGradients::WorkspaceBytes(size) +
         2 * size * std::int64_t{sizeof(double)};
}

void RefinedCholesky::Prepare(std::int64_t size) {
  if (size != matrix_.size) workspace_ = Workspace();
  matrix_.size = size;
  UseFactor(PrefersLowPrecision() ? Precision::kLow : Precision::kFp64);
}

void RefinedCholesky::Run(const CholeskyCall& call,
                          DenseCholesky::Result* result) {
  if (call.matrix) {
    hints_ = call.hints;
    factor_failed_ = false;
    Prepare(call.matrix->size);
    matrix_ = *call.matrix;
    Factorize(result);
  } else {
    result->precision = workspace_.factor->precision();
  }
  if (call.solves && !factor_failed_) Solve(call.rhs, call.solution, result);
  // A first FP64 factorisation shares its one wait with the solve.
  if (!factor_failed_ && (workspace_.precision == Precision::kLow ||
                          workspace_.factor->Succeeded())) {
    return;
  }
  if (call.matrix) factor_failed_ = true;
  result->status = DenseCholesky::Status::kNumericalFailure;
  result->message =
      factor_failed_
          ? "The matrix is not positive definite, or the system is not finite."
          : "The right-hand side or the solution is not finite.";
}

ConjugateGradients::Preconditioner RefinedCholesky::Factor() {
  return {[this](const double* x, double* y, const CgState* cg) {
            workspace_.factor->Solve(x, y, cg);
          },
          workspace_.precision == Precision::kLow ? workspace_.scale.data()
                                                  : nullptr};
}

bool RefinedCholesky::PrefersLowPrecision() const {
  if (options_.use_mixed_precision_solves) return true;
  if (!options_.automatic_precision) return false;
  if (workspace_.losing_radius &&
      hints_.radius >= kRetryRadiusRatio * *workspace_.losing_radius) {
    return false;
  }
  const FactorizationCosts costs = backend_->Costs(matrix_.size);
  return costs.low_precision + kMinAffordableSteps <= costs.fp64;
}

void RefinedCholesky::UseFactor(Precision precision) {
  if (workspace_.factor && workspace_.precision == precision) return;
  workspace_.factor.reset();  // The two never take memory together.
  workspace_.factor = backend_->CreateFactorization(precision, matrix_.size);
  workspace_.precision = precision;
}

void RefinedCholesky::Reserve(Buffer<double>* vector) {
  if (vector->empty())
    *vector = Buffer<double>(backend_->memory(), matrix_.size);
}

void RefinedCholesky::Factorize(DenseCholesky::Result* result) {
  Factorization& factor = *workspace_.factor;
  result->precision = factor.precision();
  if (workspace_.precision == Precision::kFp64)
    return factor.Factorize(matrix_, nullptr, 0.0);
  Reserve(&workspace_.scale);
  backend_->ComputeScale(matrix_, workspace_.scale.data());
  ++result->num_low_precision_factorizations;
  const auto factorize = [&] {
    factor.Factorize(matrix_, workspace_.scale.data(),
                     std::max(0.0, kMinDamping - 1.0 / hints_.radius));
    return factor.Succeeded();
  };
  if (!TryInLowPrecision(factorize)) RefactorInFp64(result);
}

void RefinedCholesky::RefactorInFp64(DenseCholesky::Result* result) {
  workspace_.losing_radius = hints_.radius;
  UseFactor(Precision::kFp64);
  workspace_.factor->Factorize(matrix_, nullptr, 0.0);
  ++result->num_fp64_refactorizations;
  factor_failed_ = !workspace_.factor->Succeeded();
}

void RefinedCholesky::Solve(const double* rhs, double* solution,
                            DenseCholesky::Result* result) {
  if (workspace_.precision == Precision::kLow) {
    if (rhs == solution) {
      // An iteration that fails must leave the right-hand side for FP64.
      Reserve(&workspace_.rhs_copy);
      backend_->Copy(rhs, matrix_.size, workspace_.rhs_copy.data());
      rhs = workspace_.rhs_copy.data();
    }
    if (TryInLowPrecision([&] { return Refine(rhs, solution, result); }))
      return;
    RefactorInFp64(result);
    if (factor_failed_) return;
  }
  workspace_.factor->SolveDirectly(rhs, solution, hints_.stopping_rule);
}

CgStoppingRule RefinedCholesky::ChooseStoppingRule() const {
  CgStoppingRule rule;
  rule.backward_error = kBackwardError;
  if (hints_.stopping_rule == DenseCholesky::StoppingRule::kModelGain)
    rule.gain = kModelGain;
  // The first step is the low-precision solve itself, not a refinement.
  if (!options_.refine_mixed_precision_solves) {
    rule.max_iterations = 1;
  } else if (options_.max_num_refinement_iterations > 0) {
    rule.max_iterations =
        std::min(options_.max_num_refinement_iterations, INT_MAX - 1) + 1;
  } else {
    rule.max_iterations =
        std::max(static_cast<int>(backend_->Costs(matrix_.size).fp64),
                 options_.use_mixed_precision_solves ? kMinStepsOnRequest : 1);
  }

  return rule;
}

bool RefinedCholesky::Refine(const double* rhs, double* solution,
                             DenseCholesky::Result* result) {
  if (!workspace_.cg) {
    workspace_.cg = std::make_unique<ConjugateGradients>(
        backend_->CreateCgBackend(), matrix_.size);
  }
  ConjugateGradients::System system;
  system.multiply = [this](const double* x, double* y, const CgState* cg) {
    backend_->Multiply(matrix_, x, y, cg);
  };
  system.preconditioner = Factor();
  system.rhs = rhs;
  const CgState state = workspace_.cg->Solve(
      system, ChooseStoppingRule(), workspace_.last_num_steps, solution);

  result->num_refinement_iterations += std::max(0, state.num_iterations - 1);
  workspace_.last_num_steps = state.num_iterations;
  const FactorizationCosts costs = backend_->Costs(matrix_.size);
  if (costs.low_precision + state.num_iterations > costs.fp64)
    workspace_.losing_radius = hints_.radius;
  return state.status == CgStatus::kConverged ||
         (state.status == CgStatus::kOutOfIterations &&
          !options_.refine_mixed_precision_solves);
}

}  // namespace ceres_gpu::internal
