// One bundle adjustment problem, described once and solved through any of the
// three interfaces of ceres_gpu, or by stock Ceres.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_ADJUSTMENT_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_ADJUSTMENT_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "bundle_adjuster/geometry.h"
#include "ceres/loss_function.h"
#include "ceres/manifold.h"
#include "ceres/problem.h"
#include "ceres_gpu/array_problem.h"
#include "ceres_gpu/solver.h"

namespace ceres_gpu::examples {

enum class Api {
  kHost,    // ceres::Problem of ceres::AutoDiffCostFunction.
  kDevice,  // ceres::Problem of ceres_gpu::AutoDiffCostFunction.
  kArrays,  // ceres_gpu::ArrayProblem.
};

// A functor that holds one Pixel and nothing else, in the form that each
// interface takes. MakeErrorType in error_type.h makes one.
struct ErrorType {
  void (*add_array)(Span<const Pixel> pixels, const ceres::LossFunction* loss,
                    std::vector<ArrayProblem::Argument> arguments,
                    ArrayProblem* problem);
  std::unique_ptr<ceres::CostFunction> (*make_cost_function)(Api api,
                                                             Pixel pixel);
};

class Adjustment {
 public:
  using BlocksId = ArrayProblem::ParameterArrayId;
  enum class Role { kPoint, kCamera };

  struct Run {
    Api api = Api::kArrays;
    // Calls ceres::Solve, which takes no arrays.
    bool use_stock_ceres = false;
    Solver::Options options;
  };

  struct Result {
    Solver::Summary summary;
    // From the call of Solve to its return.
    double seconds = 0;
  };

  // `robustify` gives every residual block HuberLoss(1).
  explicit Adjustment(bool robustify);

  // Arrays are not copied, and must outlive this object.
  BlocksId AddBlocks(Role role, Span<double> values, int block_size,
                     std::unique_ptr<ceres::Manifold> manifold = nullptr);
  void SetConstant(BlocksId blocks, std::int64_t block);
  void AddErrors(const ErrorType& type, Span<const Pixel> pixels,
                 std::vector<ArrayProblem::Argument> arguments);

  // Builds what `api` needs, unless the last call did. Solve does so too.
  void Prepare(Api api, int num_threads);

  // An ordering of the blocks that residuals use, with a group for each role
  // in `roles`; other blocks are left out.
  std::shared_ptr<ceres::ParameterBlockOrdering> Ordering(
      const std::vector<Role>& roles) const;

  Result Solve(const Run& run);

  // The values of all blocks, to start another solve from.
  std::vector<double> Save() const;
  void Restore(const std::vector<double>& saved);

 private:
  struct Blocks {
    Role role;
    std::unique_ptr<ceres::Manifold> manifold;
  };
  struct Errors {
    ErrorType type;
    Span<const Pixel> pixels;
  };

  // Calls visit(array, block, values) for each block that a residual uses.
  template <class Visit>
  void ForEachUsedBlock(const Visit& visit) const;

  std::unique_ptr<ceres::LossFunction> loss_;
  ArrayProblem arrays_;
  // Beside arrays_.parameter_arrays() and arrays_.residual_arrays().
  std::vector<Blocks> blocks_;
  std::vector<Errors> errors_;

  Api problem_api_ = Api::kArrays;
  std::vector<std::unique_ptr<ceres::CostFunction>> cost_functions_;
  std::unique_ptr<ceres::Problem> problem_;
};

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_ADJUSTMENT_H_
