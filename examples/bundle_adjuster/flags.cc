#include "bundle_adjuster/flags.h"

#include <stdexcept>

#include "ceres/version.h"
#include "common/solver_flags.h"
#include "gflags/gflags.h"

DEFINE_string(
    solver, "ceres_gpu",
    "ceres_gpu, or ceres for stock ceres::Solve on the same problem.");
DEFINE_string(
    api, "auto",
    "How the problem is handed over: host (Ceres's cost functions), device "
    "(ceres_gpu's, which a GPU can evaluate), arrays (no object per residual), "
    "or auto (the fastest that the other flags allow).");

DEFINE_int32(num_iterations, 5, "The most iterations.");
DEFINE_double(max_solver_time, 1e32, "The most seconds.");
DEFINE_double(
    function_tolerance, 1e-16,
    "Stop when a step changes the cost by less than this part of it.");
DEFINE_double(gradient_tolerance, 1e-16,
              "Stop when no entry of the gradient is larger than this.");
DEFINE_double(
    parameter_tolerance, 1e-16,
    "Stop when a step is shorter than this part of the parameters' length.");
DEFINE_bool(nonmonotonic_steps, false, "Let the cost rise for a few steps.");
DEFINE_string(trust_region_strategy, "levenberg_marquardt",
              "One of levenberg_marquardt and dogleg.");
DEFINE_string(dogleg, "traditional_dogleg",
              "One of traditional_dogleg and subspace_dogleg.");
DEFINE_bool(line_search, false,
            "Minimise by line search, with no trust region.");
DEFINE_bool(inner_iterations, false,
            "Improve each step by coordinate descent.");
DEFINE_string(blocks_for_inner_iterations, "automatic",
              "What inner iterations visit, in order: automatic; cameras; "
              "points; cameras,points; or points,cameras.");

DEFINE_string(linear_solver_ordering, "user",
              "user eliminates the points; automatic lets the solver choose, "
              "as it always does for arrays.");
DEFINE_string(sparse_linear_algebra_library, "suite_sparse",
              "One of suite_sparse, eigen_sparse, accelerate_sparse and, from "
              "Ceres 2.2 on, cuda_sparse.");
DEFINE_string(
    ordering_type, "amd",
    "The order that reduces fill: amd or, from Ceres 2.2 on, nesdis.");
DEFINE_string(preconditioner, "jacobi",
              "One of identity, jacobi, schur_jacobi, cluster_jacobi, "
              "cluster_tridiagonal and, from Ceres 2.2 on, "
              "schur_power_series_expansion.");
DEFINE_string(
    visibility_clustering, "canonical_views",
    "For the cluster preconditioners: canonical_views or single_linkage.");
DEFINE_bool(explicit_schur_complement, false,
            "Form the reduced matrix for iterative_schur.");
DEFINE_double(eta, 1e-2,
              "How inexact an iterative solver's step may be. With "
              "--linear_solver=auto the default is 0.1.");
DEFINE_int32(max_linear_solver_iterations, 500,
             "The most iterations of an iterative solver.");
DEFINE_bool(use_spse_initialization, false,
            "Start iterative_schur from a power series. Needs Ceres 2.2.");
DEFINE_double(spse_tolerance, 0.1,
              "Where the power series stops. Needs Ceres 2.2.");
DEFINE_int32(max_num_spse_iterations, 5,
             "The most terms of the power series. Needs Ceres 2.2.");

namespace ceres_gpu::examples {
namespace {

using Role = Adjustment::Role;

bool WantsUserOrdering() {
  return ParseChoice<bool>("linear_solver_ordering",
                           FLAGS_linear_solver_ordering,
                           {{"user", true}, {"automatic", false}});
}

// Empty for automatic.
std::vector<Role> InnerIterationRoles() {
  return ParseChoice<std::vector<Role>>(
      "blocks_for_inner_iterations", FLAGS_blocks_for_inner_iterations,
      {{"automatic", {}},
       {"cameras", {Role::kCamera}},
       {"points", {Role::kPoint}},
       {"cameras,points", {Role::kCamera, Role::kPoint}},
       {"points,cameras", {Role::kPoint, Role::kCamera}}});
}

void ApplyMinimizerFlags(Solver::Options* options) {
  options->max_num_iterations = FLAGS_num_iterations;
  options->max_solver_time_in_seconds = FLAGS_max_solver_time;
  options->function_tolerance = FLAGS_function_tolerance;
  options->gradient_tolerance = FLAGS_gradient_tolerance;
  options->parameter_tolerance = FLAGS_parameter_tolerance;
  options->use_nonmonotonic_steps = FLAGS_nonmonotonic_steps;
  options->trust_region_strategy_type =
      ParseCeresEnum("trust_region_strategy", FLAGS_trust_region_strategy,
                     ceres::StringToTrustRegionStrategyType);
  options->dogleg_type =
      ParseCeresEnum("dogleg", FLAGS_dogleg, ceres::StringToDoglegType);
  if (FLAGS_line_search) options->minimizer_type = ceres::LINE_SEARCH;
  options->use_inner_iterations = FLAGS_inner_iterations;
}

void ApplySparseAndIterativeFlags(Solver::Options* options) {
  // A Ceres that was built without SuiteSparse has another default.
  if (FlagIsGiven("sparse_linear_algebra_library")) {
    options->sparse_linear_algebra_library_type = ParseCeresEnum(
        "sparse_linear_algebra_library", FLAGS_sparse_linear_algebra_library,
        ceres::StringToSparseLinearAlgebraLibraryType);
  }
  options->preconditioner_type =
      ParseCeresEnum("preconditioner", FLAGS_preconditioner,
                     ceres::StringToPreconditionerType);
  options->visibility_clustering_type =
      ParseCeresEnum("visibility_clustering", FLAGS_visibility_clustering,
                     ceres::StringToVisibilityClusteringType);
  options->use_explicit_schur_complement = FLAGS_explicit_schur_complement;
  if (FlagIsGiven("eta") || !options->automatic_linear_solver)
    options->eta = FLAGS_eta;
  options->max_linear_solver_iterations = FLAGS_max_linear_solver_iterations;
#if CERES_VERSION_MAJOR > 2 || CERES_VERSION_MINOR >= 2
  options->linear_solver_ordering_type =
      ParseCeresEnum("ordering_type", FLAGS_ordering_type,
                     ceres::StringToLinearSolverOrderingType);
  options->use_spse_initialization = FLAGS_use_spse_initialization;
  options->spse_tolerance = FLAGS_spse_tolerance;
  options->max_num_spse_iterations = FLAGS_max_num_spse_iterations;
#else
  for (const char* name : {"ordering_type", "use_spse_initialization",
                           "spse_tolerance", "max_num_spse_iterations"}) {
    const auto flag = gflags::GetCommandLineFlagInfoOrDie(name);
    if (flag.current_value != flag.default_value) {
      throw std::invalid_argument(
          "--" + flag.name + "=" + flag.current_value +
          " needs Ceres 2.2, and this is " CERES_VERSION_STRING);
    }
  }
#endif
}

}  // namespace

std::vector<FlagGroup> SolveFlags() {
  return {MachineFlags(),
          {"Interface", {"solver", "api"}},
          LinearSolverFlags(),
          {"Sparse and iterative linear solvers",
           {"linear_solver_ordering", "sparse_linear_algebra_library",
            "ordering_type", "preconditioner", "visibility_clustering",
            "explicit_schur_complement", "eta", "max_linear_solver_iterations",
            "use_spse_initialization", "spse_tolerance",
            "max_num_spse_iterations"}},
          {"Minimiser",
           {"num_iterations", "max_solver_time", "function_tolerance",
            "gradient_tolerance", "parameter_tolerance", "nonmonotonic_steps",
            "trust_region_strategy", "dogleg", "line_search",
            "inner_iterations", "blocks_for_inner_iterations"}}};
}

Adjustment::Run RunFromFlags() {
  Adjustment::Run run;
  ApplySolverFlags(&run.options);
  ApplyMinimizerFlags(&run.options);
  ApplySparseAndIterativeFlags(&run.options);
  // For their errors, which should come before any work.
  WantsUserOrdering();
  InnerIterationRoles();

  run.use_stock_ceres = ParseChoice<bool>(
      "solver", FLAGS_solver, {{"ceres_gpu", false}, {"ceres", true}});
  // Inner iterations are Ceres's, and name blocks of a ceres::Problem.
  const Api fastest = run.use_stock_ceres      ? Api::kHost
                      : FLAGS_inner_iterations ? Api::kDevice
                                               : Api::kArrays;
  run.api = ParseChoice<Api>("api", FLAGS_api,
                             {{"auto", fastest},
                              {"host", Api::kHost},
                              {"device", Api::kDevice},
                              {"arrays", Api::kArrays}});
  if (run.use_stock_ceres && run.api == Api::kArrays)
    throw std::invalid_argument("--solver=ceres takes --api=host or device");
  if (run.use_stock_ceres && run.options.automatic_linear_solver)
    throw std::invalid_argument("--solver=ceres has no --linear_solver=auto");
  std::string error;
  if (!run.options.IsValid(&error)) throw std::invalid_argument(error);
  return run;
}

void SetOrderings(const Adjustment& adjustment, Adjustment::Run* run) {
  // Arrays take no ordering; the solver picks their points by itself.
  if (WantsUserOrdering() && run->api != Api::kArrays) {
    run->options.linear_solver_ordering =
        adjustment.Ordering({Role::kPoint, Role::kCamera});
  }
  const std::vector<Role> roles = InnerIterationRoles();
  if (FLAGS_inner_iterations && !roles.empty())
    run->options.inner_iteration_ordering = adjustment.Ordering(roles);
}

}  // namespace ceres_gpu::examples
