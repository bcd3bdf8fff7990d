#include "linear/solver_choice.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <string>

#include "linear/dense_reduced_solver.h"
#include "linear/iterative_reduced_solver.h"
#include "linear/sparse_reduced_solver.h"
#include "linear/sparse_schur_matrix.h"
#include "linear/tile_cholesky.h"
#include "platform/device_error.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

constexpr int kUsualCgIterations = Executor::kIsDevice ? 10 : 20;
// Planning must be earned back within this many steps.
constexpr int kFewSteps = 3;
// The blocks of S are worth a look if they take this share of what may be won.
constexpr double kShareForPattern = 0.25;
// For conjugate gradients that stand in for an exact solve.
constexpr double kStandInEta = 1e-3;
// For those of the automatic choice, after the first steps, in which the linear
// model is rough anyway. A looser one would hide that they have stalled.
constexpr int kRoughSteps = 4;
constexpr double kAutomaticEta = 1e-2;

}  // namespace

SolverChoice::SolverChoice(Executor& executor,
                           const LinearSolverOptions& options,
                           const ReducedSystem& system,
                           LinearSolverStatistics* statistics)
    : executor_(executor),
      options_(options),
      max_iterations_(options.max_iterations),
      system_(system),
      statistics_(statistics),
      costs_(executor, options, system.structure),
      wants_factorization_(options.type != ceres::ITERATIVE_SCHUR ||
                           system.size() == 0) {
  if (!options.is_automatic || system.size() == 0) return;
  wants_factorization_ = costs_.forming_seconds + FactorizationSeconds() <
                         costs_.CgSeconds(kUsualCgIterations);
  may_reconsider_ = !wants_factorization_;
  options_.preconditioner = ceres::SCHUR_JACOBI;
  options_.use_explicit_schur_complement = false;
  if (may_reconsider_) LimitCgIterations();
}

std::unique_ptr<ReducedSolver> SolverChoice::Create() {
  std::unique_ptr<ReducedSolver> solver;
  try {
    if (wants_factorization_) {
      solver = CreateFactorization();
    } else if (options_.use_explicit_schur_complement) {
      solver = CreateExplicitCg();
    }
  } catch (const DeviceError& error) {
    if (error.kind() != DeviceError::Kind::kOutOfMemory || system_.size() == 0)
      throw;
    StepDown(std::string("forming the reduced system ") + error.what());
  } catch (const std::bad_alloc&) {
    if (system_.size() == 0) throw;
    StepDown("forming the reduced system ran out of memory");
  }
  plan_.reset();
  pattern_ = {};
  if (solver) return solver;

  if (wants_factorization_) {
    options_.preconditioner = ceres::SCHUR_JACOBI;
    options_.eta = std::min(options_.eta, kStandInEta);
  }
  statistics_->method = ReducedMethod::kImplicitCg;
  return CreateImplicitReducedSolver(executor_, options_, system_, statistics_);
}

bool SolverChoice::Reconsider(const LinearSolveResult& result) {
  if (!may_reconsider_) return false;
  const double spare_seconds =
      result.succeeded
          ? costs_.CgSeconds(result.num_iterations) - costs_.forming_seconds
          : HUGE_VAL;
  if (++num_cg_steps_ == kRoughSteps)
    options_.eta = std::min(options_.eta, kAutomaticEta);
  PlanSparse(std::min(spare_seconds, FactorizationSeconds()));
  wants_factorization_ = FactorizationSeconds() < spare_seconds;
  may_reconsider_ = !wants_factorization_;
  LimitCgIterations();
  return wants_factorization_;
}

// A step ends soon after it has shown that a factorisation, or the search for
// one, would pay.
void SolverChoice::LimitCgIterations() {
  options_.max_iterations = max_iterations_;
  if (!may_reconsider_) return;
  const double seconds =
      costs_.forming_seconds +
      std::min(FactorizationSeconds(), SecondsWorthPlanning());
  const double limit = std::max<double>(
      2 * kUsualCgIterations, 1.5 * seconds / costs_.cg_iteration_seconds);
  if (limit < max_iterations_)
    options_.max_iterations =
        std::max(options_.min_iterations, static_cast<int>(limit));
}

bool SolverChoice::Fits(double bytes) const {
  return bytes < 1e18 && executor_.HasRoomFor(static_cast<std::int64_t>(bytes));
}

double SolverChoice::MeanBlockEntries() const {
  return std::pow(static_cast<double>(system_.size()) /
                      system_.structure.columns.num_reduced_blocks(),
                  2);
}

double SolverChoice::SecondsWorthPlanning() const {
  if (has_planned_) return HUGE_VAL;
  if (pattern_.empty())
    return costs_.pattern_seconds / (kShareForPattern * kFewSteps);
  const auto num_blocks = static_cast<double>(pattern_.size());
  return costs_.planning_seconds_per_block * num_blocks / kFewSteps +
         LeastSparseSeconds(system_.size(), num_blocks * MeanBlockEntries(),
                            TileCholesky::Costs(executor_));
}

void SolverChoice::PlanSparse(double rival_seconds) {
  try {
    while (!has_planned_ && rival_seconds >= SecondsWorthPlanning()) {
      if (pattern_.empty() && Fits(costs_.forming_bytes)) {
        pattern_ = FindSchurPattern(executor_, system_.structure);
      } else {
        has_planned_ = true;
        PlanFromPattern();
      }
    }
    return;
  } catch (const DeviceError& error) {
    if (error.kind() != DeviceError::Kind::kOutOfMemory) throw;
  } catch (const std::bad_alloc&) {
    // As on the device, the other methods remain.
  }
  has_planned_ = true;
}

void SolverChoice::PlanFromPattern() {
  const ColumnLayout& columns = system_.structure.columns;
  const auto num_blocks = static_cast<double>(pattern_.size());
  const double bytes =
      costs_.forming_bytes + num_blocks * (32 + 8 * MeanBlockEntries());
  if (pattern_.empty() || !Fits(bytes)) return;

  SparsePlanOptions options;
  options.tile_costs = TileCholesky::Costs(executor_);
  options.max_seconds = DenseFits() ? costs_.dense_seconds : HUGE_VAL;
  options.max_tile_bytes =
      executor_.FreeBytes() - static_cast<std::int64_t>(bytes);
  options.num_threads = executor_.num_threads();
  if (options_.forced_sparse_factor) {
    options.max_seconds = HUGE_VAL;
    options.allows_cholmod = options_.forced_sparse_factor ==
                             LinearSolverOptions::SparseFactor::kCholmod;
    if (options.allows_cholmod) options.tile_costs.clear();
  }
  plan_ = PlanSparseCholesky(
      {columns.reduced_begin_on_host, ToVector(executor_, pattern_),
       BitsFor(columns.num_reduced_blocks())},
      options);
}

double SolverChoice::FactorizationSeconds() const {
  return plan_ ? plan_->seconds : DenseFits() ? costs_.dense_seconds : HUGE_VAL;
}

std::unique_ptr<ReducedSolver> SolverChoice::CreateFactorization() {
  const bool asks_for_dense = options_.type != ceres::SPARSE_SCHUR;
  const bool dense_fits = system_.size() == 0 || DenseFits();
  if (!dense_fits && asks_for_dense) {
    StepDown("a dense system of size " + std::to_string(system_.size()) +
             " needs " +
             FormatBytes(costs_.forming_bytes + costs_.dense_bytes) +
             ", which is more than is free");
  }
  if (!dense_fits || (options_.forced_sparse_factor && system_.size() > 0)) {
    PlanSparse(HUGE_VAL);
  } else if (!asks_for_dense) {
    PlanSparse(costs_.dense_seconds);
  }

  if (plan_) {
    statistics_->method = ReducedMethod::kSparseCholesky;
    return CreateSparseReducedSolver(executor_, system_, std::move(pattern_),
                                     *plan_, statistics_);
  }
  pattern_ = {};
  if (!dense_fits) {
    StepDown("no factorisation of a system of size " +
             std::to_string(system_.size()) + " fits in memory");
    return nullptr;
  }
  statistics_->method = ReducedMethod::kDenseCholesky;
  return CreateDenseReducedSolver(executor_, options_, system_, statistics_);
}

std::unique_ptr<ReducedSolver> SolverChoice::CreateExplicitCg() {
  if (!Fits(costs_.forming_bytes)) {
    StepDown("forming the reduced system needs " +
             FormatBytes(costs_.forming_bytes) +
             ", which is more than is free");
    return nullptr;
  }
  statistics_->method = ReducedMethod::kExplicitCg;
  return CreateExplicitReducedSolver(
      executor_, options_, system_,
      FindSchurPattern(executor_, system_.structure), statistics_);
}

void SolverChoice::StepDown(const std::string& reason) {
  if (statistics_->step_down_reason.empty())
    statistics_->step_down_reason = reason;
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
