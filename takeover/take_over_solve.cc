// What runs in place of ceres::Solve in a program that was written for Ceres.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "ceres_gpu/solver.h"
#include "platform/stopwatch.h"
#include "protocol.h"

namespace ceres_gpu::takeover {
namespace {

// Set while this thread is inside ceres_gpu::Solve. A relinked program under
// the launcher has two copies of this file, which must share one flag.
bool& IsSolving() {
  static const auto shared_flag =
      reinterpret_cast<decltype(&CeresGpuSolvingFlag)>(
          dlsym(RTLD_DEFAULT, "CeresGpuSolvingFlag"));
  thread_local bool own_flag = false;
  return shared_flag != nullptr ? *shared_flag() : own_flag;
}

struct SolvingScope {
  SolvingScope() { IsSolving() = true; }
  ~SolvingScope() { IsSolving() = false; }
};

std::string Setting(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

// The program knows of no GPU, so that is asked for; its own dense library
// serves where there is no GPU or no gain. CERES_GPU_BACKEND overrides it
// inside Solve.
Solver::Options Extend(const ceres::Solver::Options& plain) {
  Solver::Options options = plain;
  options.prefer_gpu = true;
  options.automatic_precision = Setting(kAutomaticVariable) == "1";
  options.automatic_linear_solver = options.automatic_precision;
  return options;
}

const char* EventOf(Backend backend) {
  switch (backend) {
    case Backend::kGpu:
      return kSolvedOnGpu;
    case Backend::kCpu:
      return kSolvedOnCpu;
    case Backend::kCeres:
      return kSolvedByCeres;
    default:
      return kNotSolved;
  }
}

void Report(const Solver::Summary& summary, double seconds) {
  const std::string level = Setting(kReportVariable);
  if (level == "full") {
    std::fputs(summary.FullReport().c_str(), stderr);
  } else if (!level.empty() && level != "none") {
    const std::string& reason = summary.backend == Backend::kNone
                                    ? summary.message
                                    : summary.fallback_reason;
    std::fprintf(stderr,
                 "ceres_gpu: %s, %d residuals, %zu iterations, cost %e to %e, "
                 "%.3f s%s%s\n",
                 EventOf(summary.backend), summary.num_residuals,
                 summary.iterations.size(), summary.initial_cost,
                 summary.final_cost, seconds, reason.empty() ? "" : ": ",
                 reason.c_str());
  }
}

}  // namespace
}  // namespace ceres_gpu::takeover

bool CeresGpuTakeOverSolve(const void* options, void* problem, void* summary) {
  namespace takeover = ceres_gpu::takeover;
  if (takeover::IsSolving()) return false;
  const takeover::SolvingScope scope;
  const ceres_gpu::internal::Stopwatch stopwatch;
  ceres_gpu::Solver::Summary extended;
  ceres_gpu::Solve(
      takeover::Extend(*static_cast<const ceres::Solver::Options*>(options)),
      static_cast<ceres::Problem*>(problem), &extended);
  const double seconds = stopwatch.Seconds();
  takeover::Tally(takeover::EventOf(extended.backend), seconds);
  takeover::Report(extended, seconds);
  *static_cast<ceres::Solver::Summary*>(summary) = extended;
  return true;
}
