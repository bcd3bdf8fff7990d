#include "common/solver_flags.h"

#include <strings.h>

#include "gflags/gflags.h"

DEFINE_string(linear_solver, "sparse_schur",
              "One of sparse_schur, dense_schur, iterative_schur, auto (the "
              "Schur solver that suits the problem), sparse_normal_cholesky, "
              "dense_normal_cholesky, dense_qr and cgnr.");
DEFINE_bool(mixed_precision_solves, false,
            "Factor in low precision and refine in FP64. With =false, always "
            "factor in FP64. Without the flag, the solver chooses.");
DEFINE_int32(max_num_refinement_iterations, 0,
             "Refinement steps before FP64 takes over. 0 lets the solver "
             "choose.");
DEFINE_bool(refine_mixed_precision_solves, true,
            "With =false, take the low-precision solve as it is, with about "
            "six digits.");
DEFINE_int32(max_device_memory_mb, 0,
             "The most GPU memory that a solve may hold. 0 sets no limit.");

namespace ceres_gpu::examples {

FlagGroup LinearSolverFlags() {
  return {"Linear solver",
          {"linear_solver", "mixed_precision_solves",
           "max_num_refinement_iterations", "refine_mixed_precision_solves",
           "max_device_memory_mb"}};
}

void ApplySolverFlags(Solver::Options* options) {
  constexpr std::int64_t kBytesPerMegabyte = 1'000'000;
  SetLinearSolver(FLAGS_linear_solver, options);
  options->use_mixed_precision_solves = FLAGS_mixed_precision_solves;
  options->automatic_precision = !FlagIsGiven("mixed_precision_solves");
  options->max_num_refinement_iterations = FLAGS_max_num_refinement_iterations;
  options->refine_mixed_precision_solves = FLAGS_refine_mixed_precision_solves;
  options->max_device_memory_bytes =
      FLAGS_max_device_memory_mb * kBytesPerMegabyte;
  options->device = DeviceFromFlags();
  options->num_threads = ThreadsFromFlags();
}

void SetLibrary(Library library, Solver::Options* options) {
  options->dense_linear_algebra_library_type = ResolveLibrary(library);
  options->require_gpu = library == Library::kCuda;
}

void SetLinearSolver(const std::string& name, Solver::Options* options) {
  options->automatic_linear_solver = strcasecmp(name.c_str(), "auto") == 0;
  options->linear_solver_type =
      options->automatic_linear_solver
          ? ceres::SPARSE_SCHUR
          : ParseCeresEnum("linear_solver", name,
                           ceres::StringToLinearSolverType);
}

}  // namespace ceres_gpu::examples
