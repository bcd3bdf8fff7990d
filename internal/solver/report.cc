#include "solver/report.h"

#include <cstring>

#include "platform/format.h"
#include "platform/memory.h"

namespace ceres_gpu {
namespace {

using internal::Format;

bool RanOurSolver(const Solver::Summary& summary) {
  return summary.backend == Backend::kCpu || summary.backend == Backend::kGpu;
}

// In the columns of Ceres's rows.
std::string Row(const char* name, const std::string& value) {
  constexpr int kWidth = 45;
  return Format("%s %*s\n", name,
                kWidth - 1 - static_cast<int>(std::strlen(name)),
                value.c_str());
}

std::string PhaseRow(const char* branch, const char* name, double seconds,
                     int calls) {
  return Format("  %s %-24s%17.6f (%d)\n", branch, name, seconds, calls);
}

std::string DeviceSection(const Solver::Summary& summary) {
  std::string text = Row("Device", summary.device);
  if (!summary.reduced_solver.empty()) {
    text += Row("Reduced solver", summary.reduced_solver);
    text +=
        Row("Reduced system size", std::to_string(summary.reduced_system_size));
  }
  if (!summary.precision.empty()) {
    text += Row("Precision", summary.precision);
    text += Row("Low-precision factorisations",
                std::to_string(summary.num_low_precision_factorizations));
    text += Row("Refinement iterations",
                std::to_string(summary.num_refinement_iterations));
    text += Row("FP64 refactorisations",
                std::to_string(summary.num_fp64_refactorizations));
  }
  if (summary.backend == Backend::kGpu) {
    text += Row("Residual blocks on the GPU",
                std::to_string(summary.num_residual_blocks_on_device));
    text += Row("Residual blocks on the host",
                std::to_string(summary.num_residual_blocks_on_host));
    text += Row("Peak device memory", internal::FormatBytes(static_cast<double>(
                                          summary.peak_device_memory_bytes)));
  }
  for (const std::string& reason : summary.host_evaluation_reasons)
    text += "Evaluated on the host: " + reason + "\n";
  if (!summary.fallback_reason.empty())
    text += "Fallback: " + summary.fallback_reason + "\n";
  return text + "\n";
}

}  // namespace

std::string Solver::Summary::FullReport() const {
  std::string report = ceres::Solver::Summary::FullReport();
  const std::size_t times = report.find("Time (in seconds):");
  if (backend == Backend::kNone || times == std::string::npos) return report;
  const std::size_t linear_solver = report.find("  Linear solver", times);
  if (RanOurSolver(*this) && linear_solver != std::string::npos) {
    report.insert(
        report.find('\n', linear_solver) + 1,
        PhaseRow("├", "Schur eliminate", schur_eliminate_time_in_seconds,
                 num_schur_eliminations) +
            PhaseRow("├", "Reduced solve", reduced_solve_time_in_seconds,
                     num_reduced_solves) +
            PhaseRow("└", "Backsubstitute", backsubstitute_time_in_seconds,
                     num_backsubstitutions));
  }
  return report.insert(times, DeviceSection(*this));
}

std::string internal::MessageSuffix(const Solver::Summary& summary) {
  if (summary.backend == Backend::kNone) return "";
  std::string text = " [ceres_gpu: " + summary.device;
  if (RanOurSolver(summary)) {
    text += Format(
        "; Schur eliminate %.6f s, Reduced solve %.6f s, Backsubstitute %.6f s",
        summary.schur_eliminate_time_in_seconds,
        summary.reduced_solve_time_in_seconds,
        summary.backsubstitute_time_in_seconds);
  }
  if (!summary.fallback_reason.empty()) text += "; " + summary.fallback_reason;
  return text + "]";
}

}  // namespace ceres_gpu
