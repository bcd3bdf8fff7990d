// Small problems with hand-written Jacobians, for testing the minimizer's rules
// and arbitrary block structures.

#ifndef CERES_GPU_TESTS_PARITY_SMALL_PROBLEMS_H_
#define CERES_GPU_TESTS_PARITY_SMALL_PROBLEMS_H_

#include <functional>
#include <utility>
#include <vector>

#include "ceres/cost_function.h"
#include "parity/scene.h"

namespace ceres_gpu::test {

// A cost function from a lambda.
class LambdaCost : public ceres::CostFunction {
 public:
  using Function = std::function<bool(const double* const*, double*, double**)>;

  LambdaCost(int num_residuals, std::vector<int> block_sizes, Function function)
      : function_(std::move(function)) {
    set_num_residuals(num_residuals);
    *mutable_parameter_block_sizes() = std::move(block_sizes);
  }

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    return function_(parameters, residuals, jacobians);
  }

 private:
  Function function_;
};

// Sees an evaluation at x, may spoil it, and says whether it succeeded.
using Saboteur =
    std::function<bool(double x, double* residuals, double** jacobians)>;

// Rosenbrock's valley over the blocks x and y, from (-1.2, 1), with a third
// residual that keeps the least cost above zero. Ceres rejects some steps on
// the way, and ends near x = 0.9.
void AddValley(Scene& scene, const Saboteur& saboteur = nullptr);

// Adds r = u + sin(u) / 2 - y with u = A x, for a random A and y.
void AddRandomResidual(Scene& scene, int num_residuals,
                       ceres::LossFunction* loss,
                       const std::vector<double*>& blocks);

// Four cameras of size 4, which come first, and twelve points of size 2.
void AddSmallBundle(
    Scene& scene, const std::function<ceres::LossFunction*()>& make_loss = [] {
      return nullptr;
    });

// No loss, each built-in one, each wrapper, and a loss of the test's own.
inline constexpr int kNumBuiltInLosses = 8;
inline constexpr int kNumLosses = 12;
ceres::LossFunction* MakeLoss(int kind);

// Blocks of any size and residuals of any arity and argument order, with
// losses, manifolds, constant blocks and orderings, all chosen by the seed.
void AddRandomStructure(Scene& scene, int seed, bool with_bounds);

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_PARITY_SMALL_PROBLEMS_H_
