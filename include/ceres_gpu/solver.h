// ceres_gpu::Solve, and the options and summary that extend Ceres's.

#ifndef CERES_GPU_SOLVER_H_
#define CERES_GPU_SOLVER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "ceres/solver.h"
#include "ceres_gpu/device.h"

namespace ceres_gpu {

class ArrayProblem;

// What solved the problem.
enum class Backend {
  kNone,   // Nothing: the options or the problem were refused.
  kCpu,    // ceres_gpu on host threads.
  kGpu,    // ceres_gpu on a CUDA device.
  kCeres,  // ceres::Solve.
};

struct Solver {
  struct Options : ceres::Solver::Options {
    Options() = default;
    // Implicit, so that plain options serve wherever these are expected.
    Options(const ceres::Solver::Options& plain)
        : ceres::Solver::Options(plain) {}

    // Unlike Ceres's, accepts CUDA whether or not Ceres was built with it.
    bool IsValid(std::string* error) const;

    // Asks for the GPU as CUDA does, but dense_linear_algebra_library_type
    // stays in force where the CPU or Ceres solves.
    bool prefer_gpu = false;
    // The solve runs on the GPU, or ends in FAILURE with the reason.
    bool require_gpu = false;
    int device = kDefaultDevice;
    // The most device memory that one solve may hold; 0 sets no limit.
    std::int64_t max_device_memory_bytes = 0;

    // Chooses between FP64 and mixed precision from the device, the size and
    // the refinement counts so far. use_mixed_precision_solves overrides it.
    bool automatic_precision = false;
    // False gives the low-precision solve as it is, with about six digits.
    bool refine_mixed_precision_solves = true;

    // Chooses among the Schur solvers from size, fill and memory, in place of
    // linear_solver_type.
    bool automatic_linear_solver = false;
  };

  struct Summary : ceres::Solver::Summary {
    // Ceres's report, with the facts below.
    std::string FullReport() const;

    Backend backend = Backend::kNone;
    // The GPU's name, or "CPU".
    std::string device;
    // Why the solve did not run where the options asked; empty if it did.
    std::string fallback_reason;

    // How the reduced system was solved, such as "dense Cholesky".
    std::string reduced_solver;
    std::int64_t reduced_system_size = 0;
    // The factorisations that ran, such as "FP64".
    std::string precision;
    int num_low_precision_factorizations = 0;
    int num_refinement_iterations = 0;
    int num_fp64_refactorizations = 0;

    // The parts of linear_solver_time_in_seconds.
    double schur_eliminate_time_in_seconds = 0.0;
    int num_schur_eliminations = 0;
    double reduced_solve_time_in_seconds = 0.0;
    int num_reduced_solves = 0;
    double backsubstitute_time_in_seconds = 0.0;
    int num_backsubstitutions = 0;

    std::int64_t num_residual_blocks_on_device = 0;
    std::int64_t num_residual_blocks_on_host = 0;
    // For each functor type that a GPU solve evaluated on the host, its name
    // and the reason.
    std::vector<std::string> host_evaluation_reasons;

    std::int64_t peak_device_memory_bytes = 0;
  };
};

// The type of Solve. An object is found before argument-dependent look-up, so
// an unqualified call is not ambiguous with ceres::Solve.
struct SolveFunction {
  void operator()(const Solver::Options& options, ceres::Problem* problem,
                  Solver::Summary* summary) const;
  void operator()(const Solver::Options& options, ArrayProblem* problem,
                  Solver::Summary* summary) const;

  // A plain summary gets the device, the phase times and any fallback's reason
  // at the end of its message.
  void operator()(const Solver::Options& options, ceres::Problem* problem,
                  ceres::Solver::Summary* summary) const;
  void operator()(const Solver::Options& options, ArrayProblem* problem,
                  ceres::Solver::Summary* summary) const;
};

// Minimises the problem as ceres::Solve does. Several threads may each solve
// their own problem at once.
inline constexpr SolveFunction Solve{};

}  // namespace ceres_gpu

#endif  // CERES_GPU_SOLVER_H_
