#include "solver/own_solve.h"

#include <atomic>
#include <future>
#include <memory>

#include "glog/logging.h"
#include "minimizer/trust_region_minimizer.h"
#include "platform/device_error.h"
#include "solver/options.h"
#include "solver/summary.h"

#ifdef CERES_GPU_WITH_CUDA
#include "platform/device_context.h"
#endif

namespace ceres_gpu::internal {
namespace {

void Optimize(const Solver::Options& options, Model& model,
              const Stopwatch& solve_time, Solver::Summary* summary) {
  const std::optional<double> fixed_cost = model.FixedCost();
  if (!fixed_cost)
    throw InvalidProblem(
        "Evaluation failed for a residual block whose parameter blocks are all "
        "constant.");
  summary->fixed_cost = *fixed_cost;
  summary->preprocessor_time_in_seconds = solve_time.Seconds();
  if (model.has_variables()) {
    Minimize(options, model, solve_time, summary);
  } else {
    summary->termination_type = ceres::CONVERGENCE;
    summary->message =
        "Function tolerance reached. No non-constant parameter blocks found.";
    summary->initial_cost = summary->final_cost = *fixed_cost;
  }
  summary->minimizer_time_in_seconds =
      solve_time.Seconds() - summary->preprocessor_time_in_seconds;
}

void RunModel(const Solver::Options& options, const Program& program,
              const ModelOptions& model_options, Model& model,
              const Stopwatch& solve_time, Solver::Summary* summary) {
  try {
    Optimize(options, model, solve_time, summary);
    const ModelStatistics statistics = model.statistics();
    SummarizeModel(program, model_options, statistics, summary);
    LOG_IF(WARNING, statistics.linear_solver.num_failures > 0 &&
                        options.logging_type != ceres::SILENT)
        << "The linear solver failed in "
        << statistics.linear_solver.num_failures << " of "
        << summary->num_linear_solves
        << " steps, because the damped system was not positive definite in "
           "FP64.";
    summary->IsSolutionUsable() ? model.StoreBest() : model.RestoreOriginal();
  } catch (...) {
    model.RestoreOriginal();
    throw;
  }
}

#ifdef CERES_GPU_WITH_CUDA

std::future<void> StartCuda(int device) {
  if (DeviceContext::IsWarm()) return {};
  // With no thread to be had, this is deferred and never runs.
  return std::async(std::launch::async | std::launch::deferred,
                    [device] { WarmUpDevice(device); });
}

void SolveOnGpu(const Solver::Options& options, const Program& program,
                const Stopwatch& solve_time, Solver::Summary* summary) {
  const DeviceContext::Lease context = DeviceContext::Acquire(options.device);
  const ScopedDevice current(context->device());
  context->set_memory_limit(options.max_device_memory_bytes);
  const ModelOptions model_options = MakeModelOptions(options, true);
  const std::unique_ptr<Model> model =
      cuda::CreateModel(program, model_options, context.get());
  summary->backend = Backend::kGpu;
  summary->device = context->properties().name;
  RunModel(options, program, model_options, *model, solve_time, summary);
  summary->peak_device_memory_bytes = context->peak_bytes();
}

#else

std::future<void> StartCuda(int) { return {}; }

void SolveOnGpu(const Solver::Options&, const Program&, const Stopwatch&,
                Solver::Summary*) {
  throw DeviceError(DeviceError::Kind::kUnavailable, kBuiltWithoutCuda);
}

#endif

// Returns false, with the summary as it was but for the reason, if the CPU
// should take over.
bool TryOnGpu(const Solver::Options& options, const Program& program,
              const Stopwatch& solve_time, Solver::Summary* summary) {
  const Solver::Summary before = *summary;
  try {
    SolveOnGpu(options, program, solve_time, summary);
    return true;
  } catch (const DeviceError& error) {
    const std::string cause = error.what();
    if (error.kind() == DeviceError::Kind::kFault)
      throw InvalidProblem("The GPU failed: " + cause + ".");
    const bool is_missing = error.kind() == DeviceError::Kind::kUnavailable;
    const std::string reason =
        (is_missing ? "no usable GPU: " : "too little device memory: ") + cause;
    if (options.require_gpu)
      throw InvalidProblem("The GPU is required, but there is " + reason + ".");
    static std::atomic<bool> has_warned = false;
    LOG_IF(WARNING, is_missing && !has_warned.exchange(true))
        << "ceres_gpu is solving on the CPU, because there is " << reason
        << ".";
    // Callbacks that have seen iterations must not see them again.
    if (!summary->iterations.empty() && !options.callbacks.empty())
      throw InvalidProblem("The solve stopped for " + reason + ".");
    *summary = before;
    summary->fallback_reason = reason;
    return false;
  }
}

}  // namespace

void SolveOurselves(const Solver::Options& options, bool try_gpu,
                    const std::function<Program()>& read,
                    const Stopwatch& solve_time, Solver::Summary* summary) {
  std::future<void> cuda_start =
      try_gpu ? StartCuda(options.device) : std::future<void>();
  const Program program = read();
  cuda_start = {};
  SummarizeGivenSize(program.given_size, summary);
  if (try_gpu && TryOnGpu(options, program, solve_time, summary)) return;

  const ModelOptions model_options = MakeModelOptions(options, false);
  const std::unique_ptr<Model> model =
      host::CreateModel(program, model_options, nullptr);
  summary->backend = Backend::kCpu;
  summary->device = "CPU";
  RunModel(options, program, model_options, *model, solve_time, summary);
}

}  // namespace ceres_gpu::internal
