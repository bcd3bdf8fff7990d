#include "bundle_adjuster/comparison.h"

#include <optional>
#include <stdexcept>

#include "common/json.h"
#include "common/solver_flags.h"
#include "platform/format.h"

namespace ceres_gpu::examples {
namespace {

using internal::Format;

// A column of milliseconds, with about three digits.
std::string Time(double seconds, int num_calls = 1) {
  if (num_calls <= 0 || seconds < 0) return Format(" %7s", "-");
  const double ms = 1e3 * seconds / num_calls;
  return Format(" %7.*f", ms < 1 ? 3 : ms < 10 ? 2 : ms < 100 ? 1 : 0, ms);
}

}  // namespace

const char* ApiName(Api api) {
  return api == Api::kHost ? "host" : api == Api::kDevice ? "device" : "arrays";
}

Library LibraryOfStockCeres() {
  return ceres::IsDenseLinearAlgebraLibraryTypeAvailable(ceres::LAPACK)
             ? Library::kLapack
             : Library::kEigen;
}

void SetLibrary(Library library, Adjustment::Run* run) {
  if (run->use_stock_ceres && library == Library::kAuto)
    library = LibraryOfStockCeres();
  SetLibrary(library, &run->options);
}

Adjustment::Run Configure(const std::string& configuration,
                          Adjustment::Run run) {
  std::optional<Api> api;
  Library library = LibraryFromFlags();
  for (const std::string& word : Split(configuration, '/')) {
    if (word == "ceres") {
      run.use_stock_ceres = true;
    } else if (word == "host" || word == "device" || word == "arrays") {
      api = word == "host"     ? Api::kHost
            : word == "device" ? Api::kDevice
                               : Api::kArrays;
    } else if (word == "eigen" || word == "lapack" || word == "cuda") {
      library = word == "eigen"    ? Library::kEigen
                : word == "lapack" ? Library::kLapack
                                   : Library::kCuda;
    } else if (word == "fp64" || word == "mixed") {
      run.options.use_mixed_precision_solves = word == "mixed";
      run.options.automatic_precision = false;
    } else {
      try {
        SetLinearSolver(word, &run.options);
      } catch (const std::invalid_argument&) {
        throw std::invalid_argument(
            "'" + word +
            "' is no interface, library, precision or linear solver");
      }
    }
  }
  run.api = api.value_or(run.use_stock_ceres ? Api::kHost : run.api);
  SetLibrary(library, &run);
  return run;
}

std::string TableHeading(int name_width) {
  return Format("%*s %5s %4s %3s %12s %7s %7s %7s %7s %7s %7s %7s %6s %7s",
                name_width, "", "ran", "iter", "jac", "final cost", "set-up",
                "resid.", "Jacob.", "linear", "elimin.", "reduced", "backsub",
                "GPU MB", "Solve");
}

std::string TableRow(int name_width, const std::string& name,
                     const Adjustment::Result& result) {
  const Solver::Summary& s = result.summary;
  return Format("%-*s %5s %4d %3d %12.6e", name_width, name.c_str(),
                BackendName(s.backend),
                s.iterations.empty() ? 0 : s.iterations.back().iteration,
                s.num_jacobian_evaluations, s.final_cost) +
         Time(s.preprocessor_time_in_seconds) +
         Time(s.residual_evaluation_time_in_seconds,
              s.num_residual_evaluations) +
         Time(s.jacobian_evaluation_time_in_seconds,
              s.num_jacobian_evaluations) +
         Time(s.linear_solver_time_in_seconds, s.num_linear_solves) +
         Time(s.schur_eliminate_time_in_seconds, s.num_schur_eliminations) +
         Time(s.reduced_solve_time_in_seconds, s.num_reduced_solves) +
         Time(s.backsubstitute_time_in_seconds, s.num_backsubstitutions) +
         Format(" %6.0f", s.peak_device_memory_bytes / 1e6) +
         Time(result.seconds);
}

std::string Remark(const Solver::Summary& summary) {
  std::vector<std::string> remarks = summary.host_evaluation_reasons;
  if (!summary.fallback_reason.empty())
    remarks.push_back(summary.fallback_reason);
  if (!summary.IsSolutionUsable())
    remarks.push_back("FAILURE: " + summary.message);
  std::string lines;
  for (const std::string& remark : remarks) lines += "  " + remark + "\n";
  return lines;
}

}  // namespace ceres_gpu::examples
