// Estimates of the time and memory that each way of solving the reduced system
// takes. They follow from sizes and fixed rates, so a choice made with them
// repeats. The rates are an H100's, or those of four cores whatever the number
// of threads, and only their ratios matter.

#ifndef CERES_GPU_INTERNAL_LINEAR_METHOD_COSTS_H_
#define CERES_GPU_INTERNAL_LINEAR_METHOD_COSTS_H_

#include "linear/linear_solver_types.h"
#include "program/structure.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

struct MethodCosts {
  MethodCosts(Executor& executor, const LinearSolverOptions& options,
              const Structure& structure);

  // Of one step by implicit conjugate gradients, with its share of the further
  // evaluations that inexact steps lead to.
  double CgSeconds(int num_iterations) const {
    return cg_step_seconds + num_iterations * cg_iteration_seconds;
  }

  // How many iterations with an earlier dense factor make a step as long as one
  // that factors. Elimination and back-substitution count as one more.
  double BreakEvenIterations() const {
    return (forming_seconds + dense_seconds) /
               (cg_iteration_seconds + dense_solve_seconds) -
           1;
  }

  // Of the mean step where a dense factor serves four, the later ones with four
  // iterations each.
  double ReusingSeconds() const {
    return (forming_seconds + dense_seconds +
            3 * (4 + 1) * (cg_iteration_seconds + dense_solve_seconds)) /
           4;
  }

  // What every method that forms S takes for that: Z and the block products.
  // Finding those products takes as long again, once.
  double forming_seconds;
  double forming_bytes;
  double dense_seconds;
  double dense_bytes;
  // Of one more solve with the dense factor.
  double dense_solve_seconds;
  // Of finding the blocks of S; and for each, of planning a sparse
  // factorisation.
  double pattern_seconds;
  double planning_seconds_per_block;
  double cg_step_seconds;
  double cg_iteration_seconds;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_LINEAR_METHOD_COSTS_H_
