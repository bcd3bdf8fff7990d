#include "solver/options.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "ceres/version.h"
#include "platform/parallel_for.h"

namespace ceres_gpu {
namespace internal {
namespace {

bool AsksForCudaSparse([[maybe_unused]] const ceres::Solver::Options& options) {
#if CERES_VERSION_MAJOR == 2 && CERES_VERSION_MINOR == 1
  return false;
#else
  return options.sparse_linear_algebra_library_type == ceres::CUDA_SPARSE;
#endif
}

bool Refuse(const char* reason, std::string* error) {
  *error = std::string("Invalid configuration. ") + reason;
  return false;
}

}  // namespace

Solver::Options ResolveOptions(const Solver::Options& options) {
  Solver::Options resolved = options;
  const char* backend = std::getenv("CERES_GPU_BACKEND");
  if (backend != nullptr && *backend != '\0') {
    ceres::DenseLinearAlgebraLibraryType library = ceres::EIGEN;
    if (!ceres::StringToDenseLinearAlgebraLibraryType(backend, &library)) {
      throw InvalidProblem("CERES_GPU_BACKEND is \"" + std::string(backend) +
                           "\", but must be eigen, lapack or cuda.");
    }
    resolved.prefer_gpu &= library == ceres::CUDA;
    if (!resolved.prefer_gpu)
      resolved.dense_linear_algebra_library_type = library;
    if (AsksForCudaSparse(resolved) && library != ceres::CUDA) {
      resolved.sparse_linear_algebra_library_type =
          ceres::Solver::Options().sparse_linear_algebra_library_type;
    }
  }
  if (resolved.automatic_linear_solver)
    resolved.linear_solver_type = ceres::SPARSE_SCHUR;
  std::string error;
  if (!resolved.IsValid(&error)) throw InvalidProblem(error);
  return resolved;
}

bool AsksForGpu(const Solver::Options& options) {
  return options.require_gpu || options.prefer_gpu ||
         options.dense_linear_algebra_library_type == ceres::CUDA ||
         AsksForCudaSparse(options);
}

ceres::Solver::Options WithoutCuda(const ceres::Solver::Options& options) {
  ceres::Solver::Options plain = options;
  if (plain.dense_linear_algebra_library_type == ceres::CUDA)
    plain.dense_linear_algebra_library_type = ceres::EIGEN;
  if (AsksForCudaSparse(plain))
    plain.sparse_linear_algebra_library_type =
        ceres::Solver::Options().sparse_linear_algebra_library_type;
  return plain;
}

int UsableThreads(const Solver::Options& options) {
  return std::min(options.num_threads, HardwareThreads());
}

ModelOptions MakeModelOptions(const Solver::Options& options, bool on_gpu) {
  ModelOptions model;
  model.num_threads = UsableThreads(options);
  model.jacobi_scaling = options.jacobi_scaling;
  model.min_lm_diagonal = options.min_lm_diagonal;
  model.max_lm_diagonal = options.max_lm_diagonal;
  model.keep_original = options.update_state_every_iteration;

  LinearSolverOptions& linear = model.linear_solver;
  linear.type = options.linear_solver_type;
  linear.is_automatic = options.automatic_linear_solver;
  linear.preconditioner = options.preconditioner_type;
  linear.use_explicit_schur_complement = options.use_explicit_schur_complement;
  linear.eta = options.eta;
  linear.min_iterations = options.min_linear_solver_iterations;
  linear.max_iterations = options.max_linear_solver_iterations;

  DenseCholesky::Options& cholesky = linear.cholesky;
  cholesky.dense_linear_algebra_library_type =
      on_gpu ? ceres::CUDA
             : WithoutCuda(options).dense_linear_algebra_library_type;
  cholesky.use_mixed_precision_solves = options.use_mixed_precision_solves;
  cholesky.automatic_precision = options.automatic_precision;
  cholesky.max_num_refinement_iterations =
      options.max_num_refinement_iterations;
  cholesky.refine_mixed_precision_solves =
      options.refine_mixed_precision_solves;
  cholesky.num_threads = model.num_threads;
  return model;
}

}  // namespace internal

bool Solver::Options::IsValid(std::string* error) const {
  using internal::Refuse;
  if (device < kDefaultDevice)
    return Refuse("Solver::Options::device is negative.", error);
  if (max_device_memory_bytes < 0)
    return Refuse("Solver::Options::max_device_memory_bytes is negative.",
                  error);
  if (max_num_refinement_iterations < 0)
    return Refuse("Solver::Options::max_num_refinement_iterations is negative.",
                  error);
  if (!refine_mixed_precision_solves &&
      (!use_mixed_precision_solves || max_num_refinement_iterations > 0)) {
    return Refuse(
        "Turning Solver::Options::refine_mixed_precision_solves off needs "
        "use_mixed_precision_solves, and no max_num_refinement_iterations.",
        error);
  }
  // Ceres refuses mixed precision with some solvers that have it here.
  ceres::Solver::Options plain = internal::WithoutCuda(*this);
  plain.use_mixed_precision_solves = false;
  return plain.IsValid(error);
}

}  // namespace ceres_gpu
