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

constexpr int kUsualCgIterations = Executor::kIsDevice ? 6 : 20;
// A step may always take this many.
constexpr int kMinCgLimit = Executor::kIsDevice ? 20 : 40;
// Block Jacobi misses how a shared block is tied to all the others.
constexpr int kUsualCgIterationsWithSharedBlock = 40;
// Planning must be earned back within this many steps.
constexpr int kFewSteps = 3;
// The blocks of S are worth a look if they take this share of what may be won.
constexpr double kShareForPattern = 0.25;
// For conjugate gradients that stand in for an exact solve.
constexpr double kStandInEta = 1e-3;
// For those of the automatic choice, after the first steps, in which the linear
// model is rough anyway, and with an earlier factor. A looser one would hide
// that they have stalled.
constexpr int kRoughSteps = 8;
constexpr double kAutomaticEta = 1e-2;
// A step takes 2 to 5 iterations with an earlier factor, once the first few
// steps have brought the Jacobian near its last value.
constexpr int kMinBreakEvenIterations = 5;
constexpr int kMovingSteps = 3;

// Whether a block, such as one camera's intrinsics, is in a good part of the
// rows, and in far more than most blocks are.
bool HasSharedBlock(Executor& executor, const CellMatrix::View f) {
  const double least = std::max(0.1 * f.num_row_blocks,
                                10.0 * f.num_cells / f.num_column_blocks);
  return FindFirst(executor, f.num_column_blocks,
                   [=] CERES_GPU_KERNEL(std::int64_t block) {
                     return f.by_column_begin[block + 1] -
                                f.by_column_begin[block] >=
                            least;
                   })
      .has_value();
}

// Runs `work`, and says what it lacked if memory ran out.
template <class Work>
std::optional<std::string> LackOfMemory(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const DeviceError& error) {
    if (error.kind() != DeviceError::Kind::kOutOfMemory) throw;
    return error.what();
  } catch (const std::bad_alloc&) {
    return "ran out of memory";
  }
}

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
      wants_factorization_(options.type != ceres::ITERATIVE_SCHUR) {
  if (!options.is_automatic || system.size() == 0) return;
  dense_fits_ = DenseFits();
  const bool is_shared = HasSharedBlock(executor, system.structure.f.view);
  const double spare_seconds =
      costs_.CgSeconds(is_shared ? kUsualCgIterationsWithSharedBlock
                                 : kUsualCgIterations) -
      costs_.forming_seconds * (1 + 1.0 / kFewSteps);
  if (is_shared) PlanSparse(std::min(spare_seconds, FactorizationSeconds()));
  wants_factorization_ = FactorizationSeconds() < spare_seconds;
  may_reconsider_ = !wants_factorization_;
  // JACOBI is a little cheaper, but on chains its steps are often rejected.
  options_.preconditioner = ceres::SCHUR_JACOBI;
  options_.use_explicit_schur_complement = false;
  if (may_reconsider_) LimitCgIterations();
}

std::unique_ptr<ReducedSolver> SolverChoice::Create() {
  if (system_.size() == 0) return CreateDense();
  std::unique_ptr<ReducedSolver> solver;
  const std::optional<std::string> lack = LackOfMemory([&] {
    if (wants_factorization_) {
      solver = CreateFactorization();
    } else if (options_.use_explicit_schur_complement) {
      solver = CreateExplicitCg();
    }
  });
  if (lack) StepDown("forming the reduced system " + *lack);
  if (!may_reconsider_) {
    plan_.reset();
    pattern_ = {};
  }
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
  dense_fits_ = DenseFits();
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
      kMinCgLimit, 1.5 * seconds / costs_.cg_iteration_seconds);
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
  const auto plan = [&] {
    while (!has_planned_ && rival_seconds >= SecondsWorthPlanning()) {
      if (pattern_.empty() && Fits(costs_.forming_bytes)) {
        pattern_ = FindSchurPattern(executor_, system_.structure);
      } else {
        has_planned_ = true;
        PlanFromPattern();
      }
    }
  };
  // The other methods remain.
  if (LackOfMemory(plan)) has_planned_ = true;
}

void SolverChoice::PlanFromPattern() {
  const ColumnLayout& columns = system_.structure.columns;
  const auto num_blocks = static_cast<double>(pattern_.size());
  const double bytes =
      costs_.forming_bytes + num_blocks * (32 + 8 * MeanBlockEntries());
  if (pattern_.empty() || !Fits(bytes)) return;

  SparsePlanOptions options;
  options.tile_costs = TileCholesky::Costs(executor_);
  options.max_seconds = dense_fits_ ? costs_.dense_seconds : HUGE_VAL;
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
  return plan_ ? plan_->seconds : dense_fits_ ? costs_.dense_seconds : HUGE_VAL;
}

std::unique_ptr<ReducedSolver> SolverChoice::CreateFactorization() {
  const bool asks_for_dense = options_.type != ceres::SPARSE_SCHUR;
  dense_fits_ = DenseFits();
  if (!dense_fits_ && asks_for_dense) {
    StepDown("a dense system of size " + std::to_string(system_.size()) +
             " needs " +
             FormatBytes(costs_.forming_bytes + costs_.dense_bytes) +
             ", which is more than is free");
  }
  if (!dense_fits_ || options_.forced_sparse_factor) {
    PlanSparse(HUGE_VAL);
  } else if (!asks_for_dense) {
    PlanSparse(costs_.dense_seconds);
  }

  if (plan_ && PlanReuse() &&
      costs_.ReusingSeconds() < costs_.forming_seconds + plan_->seconds)
    plan_.reset();
  if (plan_) {
    statistics_->method = ReducedMethod::kSparseCholesky;
    return CreateSparseReducedSolver(executor_, system_, std::move(pattern_),
                                     *plan_, statistics_);
  }
  pattern_ = {};
  if (!dense_fits_) {
    StepDown("no factorisation of a system of size " +
             std::to_string(system_.size()) + " fits in memory");
    return nullptr;
  }
  return CreateDense();
}

std::optional<FactorReuse> SolverChoice::PlanReuse() const {
  if (system_.size() == 0) return std::nullopt;
  if (options_.forces_factor_reuse) return FactorReuse{max_iterations_, 1};
  const auto iterations = static_cast<int>(costs_.BreakEvenIterations());
  const bool pays =
      options_.is_automatic &&
      std::min(iterations, max_iterations_) >=
          std::max(kMinBreakEvenIterations, options_.min_iterations);
  // The implicit products need less than the Jacobian does.
  const double implicit_bytes = 8.0 * system_.structure.num_jacobian_values;
  if (!pays ||
      !Fits(costs_.forming_bytes + costs_.dense_bytes + implicit_bytes))
    return std::nullopt;
  return FactorReuse{iterations, std::max(1, kMovingSteps - num_cg_steps_)};
}

std::unique_ptr<ReducedSolver> SolverChoice::CreateDense() {
  statistics_->method = ReducedMethod::kDenseCholesky;
  const std::optional<FactorReuse> reuse = PlanReuse();
  if (!reuse)
    return std::make_unique<DenseReducedSolver>(executor_, options_, system_,
                                                statistics_);
  options_.eta = std::min(options_.eta, kAutomaticEta);
  return CreateFactorReusingSolver(executor_, options_, system_, *reuse,
                                   statistics_);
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
