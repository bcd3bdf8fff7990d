// The Model of a Program, on one executor.
//
// Ceres scales the Jacobian's columns by s = 1 / (1 + norm), taken at the first
// point, and damps with clamp(s^2 norm^2) / radius. Dividing that damping by
// s^2 gives the same step from the unscaled Jacobian, and saves a pass over it.

#include <algorithm>
#include <cmath>
#include <utility>

#include "ceres/evaluation_callback.h"
#include "evaluation/evaluator.h"
#include "linear/schur_solver.h"
#include "minimizer/model.h"
#include "platform/stopwatch.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

using detail::Pass;

Buffer<double> SquaredScales(Executor& executor, std::int64_t size,
                             const double* diagonal, bool jacobi_scaling) {
  Buffer<double> scales = Allocate<double>(executor, size);
  double* squared_scale = scales.data();
  executor.ForEach(size, [=] CERES_GPU_KERNEL(std::int64_t i) {
    const double scale = jacobi_scaling ? 1 / (1 + ::sqrt(diagonal[i])) : 1;
    squared_scale[i] = scale * scale;
  });
  return scales;
}

void ComputeDamping(Executor& executor, const ModelOptions& options,
                    const double* diagonal, const double* squared_scale,
                    double radius, Buffer<double>* result) {
  const double low = options.min_lm_diagonal;
  const double high = options.max_lm_diagonal;
  double* damping = result->data();
  executor.ForEach(result->size(), [=] CERES_GPU_KERNEL(std::int64_t i) {
    const double scaled = diagonal[i] * squared_scale[i];
    damping[i] = (scaled < low    ? low
                  : scaled > high ? high
                                  : scaled) /
                 (radius * squared_scale[i]);
  });
}

double MaxNorm(Executor& executor, const Buffer<double>& vector) {
  const double* v = vector.data();
  return executor
      .Reduce<Displacement>(vector.size(),
                            [=] CERES_GPU_KERNEL(std::int64_t i) {
                              return Displacement{0, ::fabs(v[i]), 0};
                            })
      .Get()
      .max_distance;
}

// The size that all of these have, or 0.
int CommonSize(const std::vector<int>& sizes) {
  for (const int size : sizes) {
    if (size != sizes.front()) return 0;
  }
  return sizes.empty() ? 0 : sizes.front();
}

LinearSolverOptions WithHostShare(LinearSolverOptions options,
                                  const Program& program,
                                  const Evaluator& evaluator) {
  options.host_evaluated_share =
      1 - static_cast<double>(evaluator.num_residual_blocks_on_device) /
              std::max<double>(1, program.num_residual_blocks);
  return options;
}

class LeastSquaresModel final : public Model {
 public:
  LeastSquaresModel(const Program& program, const ModelOptions& options,
                    DeviceContext* context)
      : program_(program),
        options_(options),
        executor_(options.num_threads, context),
        structure_(
            Analyze(executor_, program, options.linear_solver.eliminates())),
        space_(executor_, program, structure_),
        x_(space_.Load()),
        equations_(executor_, structure_),
        damping_(executor_.memory(), structure_.columns.num_columns()),
        evaluator_(Evaluator::Create(executor_, program, structure_, space_)),
        linearization_(executor_, program, structure_),
        y_(AllocateZeros<double>(executor_, damping_.size())),
        candidate_(executor_.memory(), x_.size()),
        best_(executor_.memory(), x_.size()),
        solver_(executor_,
                WithHostShare(options.linear_solver, program, *evaluator_),
                structure_, equations_, damping_.data()) {
    KeepCurrentAsBest();
    if (options.keep_original || program.evaluation_callback != nullptr) {
      original_ = Buffer<double>(HostMemory(), x_.size());
      executor_.Export(original_.data(), x_.data(), x_.bytes());
    }
    executor_.Wait();
  }

  bool has_variables() const override { return !y_.empty(); }
  bool has_bounds() const override { return !program_.lower_bounds.empty(); }

  std::optional<double> FixedCost() override {
    if (structure_.reduced_size.residual_blocks == program_.num_residual_blocks)
      return 0.0;
    StartPass(Pass::kFixedCost, x_, true, nullptr);
    return FinishPass();
  }

  std::optional<double> ProjectOntoBounds() override {
    if (!space_.Plus(x_.data(), 0, y_.data(), candidate_.data()))
      return std::nullopt;
    AcceptCandidate();
    const auto stay = space_.Plus(x_.data(), 0, y_.data(), candidate_.data());
    return stay ? std::optional(std::sqrt(stay->Get().squared_norm_before))
                : std::nullopt;
  }

  std::optional<Slope> Linearize(bool is_new_point) override {
    const Stopwatch stopwatch;
    std::optional<double> cost;
    std::optional<Pending<Displacement>> descent;
    if (StartPass(Pass::kJacobian, x_, is_new_point, &linearization_)) {
      equations_.Update(linearization_);
      descent =
          space_.Plus(x_.data(), -1, equations_.gradient(), candidate_.data());
      cost = FinishPass();
    }
    const Displacement moved = descent ? descent->Get() : Displacement{};
    jacobian_evaluations_.Add(stopwatch.Seconds());
    if (!cost || !descent) return std::nullopt;
    if (squared_scales_.empty())
      squared_scales_ = SquaredScales(
          executor_, y_.size(), equations_.diagonal(), options_.jacobi_scaling);
    return Slope{*cost, std::sqrt(moved.squared_distance), moved.max_distance};
  }

  Step ComputeStep(double radius) override {
    ComputeDamping(executor_, options_, equations_.diagonal(),
                   squared_scales_.data(), radius, &damping_);
    const LinearSolveResult result = solver_.Solve(radius, y_.data());
    if (!result.succeeded) return {false, result.num_iterations};
    // A step that is not finite makes the decrease NaN.
    const ModelChange change =
        MeasureModelChange(executor_, structure_, linearization_, y_.data())
            .Get();
    return {change.decrease > 0, result.num_iterations, change.decrease,
            -change.slope};
  }

  double StepMaxNorm() override { return MaxNorm(executor_, y_); }

  Candidate EvaluateCandidate(double t) override {
    const auto displacement =
        space_.Plus(x_.data(), -t, y_.data(), candidate_.data());
    if (!displacement) return {std::nullopt, HUGE_VAL, 0};
    const Stopwatch stopwatch;
    StartPass(Pass::kCost, candidate_, true, nullptr);
    const std::optional<double> cost = FinishPass();
    cost_evaluations_.Add(stopwatch.Seconds());
    const Displacement moved = displacement->Get();
    return {cost, std::sqrt(moved.squared_distance),
            std::sqrt(moved.squared_norm_before)};
  }

  std::optional<LineSample> SampleLine(double t, bool with_slope) override {
    if (!with_slope) {
      const std::optional<double> cost = EvaluateCandidate(t).cost;
      return cost ? std::optional(LineSample{*cost, std::nullopt})
                  : std::nullopt;
    }
    if (!space_.Plus(x_.data(), -t, y_.data(), candidate_.data()))
      return std::nullopt;
    // The current Jacobian is needed again if the step is rejected.
    if (trial_.jacobian.empty())
      trial_ = Linearization(executor_, program_, structure_);
    const Stopwatch stopwatch;
    const std::optional<double> cost =
        StartPass(Pass::kJacobian, candidate_, true, &trial_) ? FinishPass()
                                                              : std::nullopt;
    const double slope =
        cost ? -MeasureModelChange(executor_, structure_, trial_, y_.data())
                    .Get()
                    .slope
             : 0;
    jacobian_evaluations_.Add(stopwatch.Seconds());
    if (!cost) return std::nullopt;
    return LineSample{
        *cost, std::isfinite(slope) ? std::optional(slope) : std::nullopt};
  }

  void AcceptCandidate() override { std::swap(x_, candidate_); }
  void KeepCurrentAsBest() override {
    executor_.Copy(best_.data(), x_.data(), x_.bytes());
  }
  void StoreBest() override { space_.Store(best_.data()); }

  void RestoreOriginal() override {
    if (!original_.empty()) space_.Store(original_.data());
  }

  void ReloadConstants() override { space_.LoadConstants(x_.data()); }

  ModelStatistics statistics() override {
    const ColumnLayout& columns = structure_.columns;
    std::vector<int> residual_sizes;
    std::vector<int> reduced_sizes;
    for (const ResidualBatch& batch : program_.batches)
      residual_sizes.push_back(batch.num_residuals);
    for (std::int32_t i = 0; i < columns.num_reduced_blocks(); ++i) {
      reduced_sizes.push_back(columns.reduced_begin_on_host[i + 1] -
                              columns.reduced_begin_on_host[i]);
    }
    return {structure_.reduced_size,
            columns.num_eliminated_blocks(),
            CommonSize(residual_sizes),
            columns.uniform_eliminated_size(),
            CommonSize(reduced_sizes),
            cost_evaluations_,
            jacobian_evaluations_,
            solver_.statistics(),
            evaluator_->num_residual_blocks_on_device,
            evaluator_->host_evaluation_reasons};
  }

 private:
  // Only a Jacobian pass can fail to start, when a manifold does.
  bool StartPass(Pass pass, Buffer<double>& point, bool is_new_point,
                 Linearization* result) {
    if (pass == Pass::kJacobian && !space_.UpdatePlusJacobians(point.data()))
      return false;
    if (program_.evaluation_callback != nullptr) {
      space_.Store(point.data());
      program_.evaluation_callback->PrepareForEvaluation(
          pass == Pass::kJacobian, is_new_point);
      space_.LoadConstants(point.data());
      is_new_point = true;
    }
    evaluator_->Start(pass, point.data(), is_new_point, result);
    return true;
  }

  std::optional<double> FinishPass() const {
    const double cost = evaluator_->Cost();
    return std::isfinite(cost) ? std::optional(cost) : std::nullopt;
  }

  const Program& program_;
  const ModelOptions options_;
  Executor executor_;
  const Structure structure_;
  ParameterSpace space_;
  Buffer<double> x_;
  NormalEquations equations_;
  Buffer<double> damping_;
  std::unique_ptr<Evaluator> evaluator_;
  Linearization linearization_;
  Linearization trial_;
  // The step is -y.
  Buffer<double> y_;
  Buffer<double> squared_scales_;
  Buffer<double> candidate_;
  Buffer<double> best_;
  // After the other large arrays, since it chooses by the memory that is left.
  SchurSolver solver_;
  // In host memory, so that it outlasts a fault of the device.
  Buffer<double> original_;
  PhaseTime cost_evaluations_;
  PhaseTime jacobian_evaluations_;
};

}  // namespace

std::unique_ptr<Model> CreateModel(const Program& program,
                                   const ModelOptions& options,
                                   DeviceContext* context) {
  return std::make_unique<LeastSquaresModel>(program, options, context);
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
