// What the minimizer sees of a problem: a current point, a step from it, and a
// candidate along that step. All vectors stay behind this interface, on the
// host or the device; only scalars come out.

#ifndef CERES_GPU_INTERNAL_MINIMIZER_MODEL_H_
#define CERES_GPU_INTERNAL_MINIMIZER_MODEL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "linear/linear_solver_types.h"
#include "program/program.h"

namespace ceres_gpu::internal {

class DeviceContext;

struct ModelOptions {
  int num_threads = 1;
  bool jacobi_scaling = true;
  double min_lm_diagonal = 0;
  double max_lm_diagonal = 0;
  // Whether the user's values are written before the end, and so must be kept.
  bool keep_original = false;
  LinearSolverOptions linear_solver;
};

struct ModelStatistics {
  ProblemSize reduced_size;
  std::int32_t num_eliminated_blocks = 0;
  // The sizes of the residual, eliminated and reduced blocks; 0 where they
  // vary.
  int residual_size = 0;
  int eliminated_size = 0;
  int reduced_block_size = 0;

  PhaseTime cost_evaluations;
  PhaseTime jacobian_evaluations;
  LinearSolverStatistics linear_solver;
  std::int64_t num_residual_blocks_on_device = 0;
  std::vector<std::string> host_evaluation_reasons;
};

// An empty result means that a cost function or a manifold failed, or gave a
// value that is not finite. Costs are without the fixed cost.
class Model {
 public:
  struct Slope {
    double cost;
    // Of x - Plus(x, -gradient).
    double gradient_norm;
    double gradient_max_norm;
  };

  struct Step {
    bool is_valid = false;
    int linear_solver_iterations = 0;
    double model_cost_change = 0;
    // The cost's derivative along the step, at its start.
    double slope = 0;
  };

  struct Candidate {
    std::optional<double> cost;
    // Its distance from the current point, and that point's norm.
    double step_norm = 0;
    double current_norm = 0;
  };

  struct LineSample {
    double cost;
    std::optional<double> slope;
  };

  virtual ~Model() = default;

  virtual bool has_variables() const = 0;
  virtual bool has_bounds() const = 0;

  // The cost of the residual blocks that have no variable parameter block.
  virtual std::optional<double> FixedCost() = 0;

  // Moves the current point within the bounds. Returns its norm there.
  virtual std::optional<double> ProjectOntoBounds() = 0;

  // Evaluates the Jacobian at the current point. It is new unless it is the
  // candidate that was evaluated last.
  virtual std::optional<Slope> Linearize(bool is_new_point) = 0;

  // The Levenberg-Marquardt step for this trust-region radius.
  virtual Step ComputeStep(double radius) = 0;
  virtual double StepMaxNorm() = 0;

  // Both evaluate at Plus(x, t step). Only the first makes that the candidate.
  virtual Candidate EvaluateCandidate(double t) = 0;
  virtual std::optional<LineSample> SampleLine(double t, bool with_slope) = 0;

  virtual void AcceptCandidate() = 0;
  virtual void KeepCurrentAsBest() = 0;

  // These write the user's memory.
  virtual void StoreBest() = 0;
  virtual void RestoreOriginal() = 0;

  // Reads the constant blocks again, as Ceres does at every evaluation, since a
  // callback may have changed them.
  virtual void ReloadConstants() = 0;

  virtual ModelStatistics statistics() = 0;
};

// The program must outlive the model, and so must the context, whose device
// must be current. These throw InvalidProblem, LeftToCeres and DeviceError.
namespace host {
std::unique_ptr<Model> CreateModel(const Program& program,
                                   const ModelOptions& options,
                                   DeviceContext* unused);
}  // namespace host
namespace cuda {
std::unique_ptr<Model> CreateModel(const Program& program,
                                   const ModelOptions& options,
                                   DeviceContext* context);
}  // namespace cuda

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_MINIMIZER_MODEL_H_
