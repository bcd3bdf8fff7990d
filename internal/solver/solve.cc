// ceres_gpu::Solve: sends a problem to our solver or to Ceres's, and turns
// every failure into a summary.

#include <new>

#include "ceres_gpu/solver.h"
#include "glog/logging.h"
#include "platform/device_error.h"
#include "platform/memory.h"
#include "program/array_reader.h"
#include "program/problem_reader.h"
#include "solver/forward.h"
#include "solver/options.h"
#include "solver/own_solve.h"
#include "solver/report.h"
#include "solver/routing.h"
#include "solver/summary.h"

namespace ceres_gpu {
namespace internal {
namespace {

Program Read(const Solver::Options& options, const ceres::Problem& problem) {
  const bool uses_ordering = ceres::IsSchurType(options.linear_solver_type);
  return ReadProblem(
      problem, uses_ordering ? options.linear_solver_ordering.get() : nullptr,
      UsableThreads(options));
}

Program Read(const Solver::Options&, const ArrayProblem& problem) {
  return ReadArrays(problem);
}

std::string WhyTooSmall(const Solver::Options& options,
                        const ceres::Problem& problem) {
  // Counting the parameters walks every block, so only a small problem does it.
  if (WhyTooSmallForGpu(options, Interface::kProblem,
                        problem.NumResidualBlocks(), 0)
          .empty())
    return "";
  return WhyTooSmallForGpu(options, Interface::kProblem,
                           problem.NumResidualBlocks(),
                           problem.NumParameters());
}

std::string WhyTooSmall(const Solver::Options& options,
                        const ArrayProblem& problem) {
  std::int64_t num_residual_blocks = 0;
  std::int64_t num_parameters = 0;
  for (const auto& array : problem.residual_arrays())
    num_residual_blocks += array.size;
  for (const auto& array : problem.parameter_arrays())
    num_parameters += array.values.size;
  return WhyTooSmallForGpu(options, Interface::kArrays, num_residual_blocks,
                           num_parameters);
}

void CheckOptionsSuit(const Solver::Options&, const ceres::Problem&) {}

void CheckOptionsSuit(const Solver::Options& options, const ArrayProblem&) {
  if (options.linear_solver_ordering || options.inner_iteration_ordering) {
    throw InvalidProblem(
        "An ArrayProblem takes no ordering: the blocks to eliminate are chosen "
        "automatically.");
  }
}

template <class Problem>
void Route(const Solver::Options& options, Problem* problem,
           const Stopwatch& solve_time, Solver::Summary* summary) {
  CheckOptionsSuit(options, *problem);
  std::string why_ceres = WhyOnlyCeres(options);
  if (why_ceres.empty()) {
    SummarizeOptions(options, summary);
    if (AsksForGpu(options))
      summary->fallback_reason = WhyTooSmall(options, *problem);
    try {
      return SolveOurselves(
          options, AsksForGpu(options) && summary->fallback_reason.empty(),
          [&] { return Read(options, *problem); }, solve_time, summary);
    } catch (const LeftToCeres& reason) {
      why_ceres = reason.what();
    }
  }
  if (options.require_gpu)
    throw InvalidProblem(
        "The GPU is required, but only ceres::Solve can do this: " + why_ceres +
        ".");
  Forward(options, problem, why_ceres, summary);
}

void Fail(const std::string& message, Solver::Summary* summary) {
  summary->termination_type = ceres::FAILURE;
  summary->message = message;
}

template <class Problem>
void SolveAnyProblem(const Solver::Options& options, Problem* problem,
                     Solver::Summary* summary) {
  if (summary == nullptr) {
    LOG(ERROR) << "ceres_gpu::Solve did nothing, because its summary is null.";
    return;
  }
  const Stopwatch solve_time;
  *summary = {};
  try {
    if (problem == nullptr) throw InvalidProblem("The problem is null.");
    Route(ResolveOptions(options), problem, solve_time, summary);
  } catch (const InvalidProblem& error) {
    Fail(error.what(), summary);
  } catch (const DeviceError& error) {
    Fail(std::string("The solve failed: ") + error.what() + ".", summary);
  } catch (const OutOfHostMemory& error) {
    Fail("The solve needs at least " +
             FormatBytes(static_cast<double>(error.needed_bytes)) +
             " of host memory, which is more than is free.",
         summary);
  } catch (const std::bad_alloc&) {
    Fail("The solve ran out of host memory.", summary);
  }
  LOG_IF(ERROR, summary->termination_type == ceres::FAILURE &&
                    summary->backend != Backend::kCeres &&
                    options.logging_type != ceres::SILENT)
      << "Terminating: " << summary->message;
  // Options that were refused leave every time at -1, as in Ceres.
  if (summary->num_threads_given < 0) return;
  summary->total_time_in_seconds = solve_time.Seconds();
  if (summary->backend == Backend::kCeres) return;
  if (summary->preprocessor_time_in_seconds < 0)
    summary->preprocessor_time_in_seconds = summary->total_time_in_seconds;
  summary->postprocessor_time_in_seconds =
      summary->total_time_in_seconds - summary->preprocessor_time_in_seconds -
      std::max(0.0, summary->minimizer_time_in_seconds);
}

template <class Problem>
void SolveWithPlainSummary(const Solver::Options& options, Problem* problem,
                           ceres::Solver::Summary* summary) {
  Solver::Summary extended;
  SolveAnyProblem(options, problem, summary == nullptr ? nullptr : &extended);
  if (summary == nullptr) return;
  extended.message += MessageSuffix(extended);
  *summary = std::move(extended);
}

}  // namespace
}  // namespace internal

void SolveFunction::operator()(const Solver::Options& options,
                               ceres::Problem* problem,
                               Solver::Summary* summary) const {
  internal::SolveAnyProblem(options, problem, summary);
}

void SolveFunction::operator()(const Solver::Options& options,
                               ArrayProblem* problem,
                               Solver::Summary* summary) const {
  internal::SolveAnyProblem(options, problem, summary);
}

void SolveFunction::operator()(const Solver::Options& options,
                               ceres::Problem* problem,
                               ceres::Solver::Summary* summary) const {
  internal::SolveWithPlainSummary(options, problem, summary);
}

void SolveFunction::operator()(const Solver::Options& options,
                               ArrayProblem* problem,
                               ceres::Solver::Summary* summary) const {
  internal::SolveWithPlainSummary(options, problem, summary);
}

}  // namespace ceres_gpu
