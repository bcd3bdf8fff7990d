#include "common/json.h"

#include "common/output_files.h"
#include "nlohmann/json.hpp"

// Stores a field of `from` under its own name.
#define CERES_GPU_COPY_FIELD(field) json[#field] = from.field

namespace ceres_gpu::examples {
namespace {

Json IterationToJson(const ceres::IterationSummary& from) {
  Json json;
  CERES_GPU_COPY_FIELD(iteration);
  CERES_GPU_COPY_FIELD(cost);
  CERES_GPU_COPY_FIELD(cost_change);
  CERES_GPU_COPY_FIELD(gradient_max_norm);
  CERES_GPU_COPY_FIELD(step_norm);
  CERES_GPU_COPY_FIELD(relative_decrease);
  CERES_GPU_COPY_FIELD(trust_region_radius);
  CERES_GPU_COPY_FIELD(linear_solver_iterations);
  CERES_GPU_COPY_FIELD(step_is_valid);
  CERES_GPU_COPY_FIELD(step_is_successful);
  CERES_GPU_COPY_FIELD(cumulative_time_in_seconds);
  return json;
}

}  // namespace

const char* BackendName(Backend backend) {
  switch (backend) {
    case Backend::kCpu:
      return "cpu";
    case Backend::kGpu:
      return "gpu";
    case Backend::kCeres:
      return "ceres";
    case Backend::kNone:
      break;
  }
  return "none";
}

Json ToJson(const Solver::Summary& from) {
  Json json;
  json["backend"] = BackendName(from.backend);
  json["linear_solver_type_used"] =
      ceres::LinearSolverTypeToString(from.linear_solver_type_used);
  json["termination_type"] =
      ceres::TerminationTypeToString(from.termination_type);
  CERES_GPU_COPY_FIELD(message);
  CERES_GPU_COPY_FIELD(initial_cost);
  CERES_GPU_COPY_FIELD(final_cost);
  CERES_GPU_COPY_FIELD(fixed_cost);
  CERES_GPU_COPY_FIELD(num_successful_steps);
  CERES_GPU_COPY_FIELD(num_unsuccessful_steps);
  CERES_GPU_COPY_FIELD(num_parameter_blocks);
  CERES_GPU_COPY_FIELD(num_parameters);
  CERES_GPU_COPY_FIELD(num_residual_blocks);
  CERES_GPU_COPY_FIELD(num_residuals);
  CERES_GPU_COPY_FIELD(num_threads_used);
  CERES_GPU_COPY_FIELD(device);
  CERES_GPU_COPY_FIELD(fallback_reason);
  CERES_GPU_COPY_FIELD(reduced_solver);
  CERES_GPU_COPY_FIELD(reduced_system_size);
  CERES_GPU_COPY_FIELD(precision);
  CERES_GPU_COPY_FIELD(num_low_precision_factorizations);
  CERES_GPU_COPY_FIELD(num_refinement_iterations);
  CERES_GPU_COPY_FIELD(num_fp64_refactorizations);
  CERES_GPU_COPY_FIELD(num_residual_blocks_on_device);
  CERES_GPU_COPY_FIELD(num_residual_blocks_on_host);
  CERES_GPU_COPY_FIELD(host_evaluation_reasons);
  CERES_GPU_COPY_FIELD(peak_device_memory_bytes);
  CERES_GPU_COPY_FIELD(preprocessor_time_in_seconds);
  CERES_GPU_COPY_FIELD(residual_evaluation_time_in_seconds);
  CERES_GPU_COPY_FIELD(num_residual_evaluations);
  CERES_GPU_COPY_FIELD(jacobian_evaluation_time_in_seconds);
  CERES_GPU_COPY_FIELD(num_jacobian_evaluations);
  CERES_GPU_COPY_FIELD(linear_solver_time_in_seconds);
  CERES_GPU_COPY_FIELD(num_linear_solves);
  CERES_GPU_COPY_FIELD(schur_eliminate_time_in_seconds);
  CERES_GPU_COPY_FIELD(num_schur_eliminations);
  CERES_GPU_COPY_FIELD(reduced_solve_time_in_seconds);
  CERES_GPU_COPY_FIELD(num_reduced_solves);
  CERES_GPU_COPY_FIELD(backsubstitute_time_in_seconds);
  CERES_GPU_COPY_FIELD(num_backsubstitutions);
  CERES_GPU_COPY_FIELD(minimizer_time_in_seconds);
  CERES_GPU_COPY_FIELD(postprocessor_time_in_seconds);
  CERES_GPU_COPY_FIELD(total_time_in_seconds);
  json["iterations"] = Json::array();
  for (const ceres::IterationSummary& iteration : from.iterations)
    json["iterations"].push_back(IterationToJson(iteration));
  return json;
}

void WriteJson(const std::string& path, const Json& json) {
  WriteFileAtomically(
      path, json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace ceres_gpu::examples
