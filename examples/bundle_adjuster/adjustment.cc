#include "bundle_adjuster/adjustment.h"

#include <algorithm>
#include <stdexcept>

#include "ceres/ordered_groups.h"
#include "platform/parallel_for.h"
#include "platform/stopwatch.h"

namespace ceres_gpu::examples {

Adjustment::Adjustment(bool robustify)
    : loss_(robustify ? std::make_unique<ceres::HuberLoss>(1.0) : nullptr) {}

Adjustment::BlocksId Adjustment::AddBlocks(
    Role role, Span<double> values, int block_size,
    std::unique_ptr<ceres::Manifold> manifold) {
  const BlocksId id = arrays_.AddParameterArray(values, block_size);
  arrays_.SetManifold(id, manifold.get());
  blocks_.push_back({role, std::move(manifold)});
  return id;
}

void Adjustment::SetConstant(BlocksId blocks, std::int64_t block) {
  arrays_.SetConstant(blocks, block);
}

void Adjustment::AddErrors(const ErrorType& type, Span<const Pixel> pixels,
                           std::vector<ArrayProblem::Argument> arguments) {
  type.add_array(pixels, loss_.get(), std::move(arguments), &arrays_);
  errors_.push_back({type, pixels});
}

template <class Visit>
void Adjustment::ForEachUsedBlock(const Visit& visit) const {
  for (int index = 0; index < static_cast<int>(blocks_.size()); ++index) {
    const auto& array = arrays_.parameter_arrays()[index];
    std::vector<char> is_used(array.values.size / array.block_size);
    for (const auto& residuals : arrays_.residual_arrays()) {
      for (const auto& [parameters, indices] : residuals.arguments) {
        if (parameters.index != index) continue;
        for (std::int64_t i = 0; i < indices.size; ++i)
          is_used[indices.data[i]] = true;
      }
    }
    for (std::size_t block = 0; block < is_used.size(); ++block) {
      if (is_used[block])
        visit(index, block, array.values.data + block * array.block_size);
    }
  }
}

void Adjustment::Prepare(Api api, int num_threads) {
  constexpr std::int64_t kCostFunctionsPerTask = 1 << 14;
  if (api == Api::kArrays || api == problem_api_) return;
  // A Problem that owns its cost functions counts each in a std::map, which
  // takes most of the time that building it does.
  ceres::Problem::Options options;
  options.cost_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  options.loss_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  options.manifold_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  options.disable_all_safety_checks = true;
  problem_ = std::make_unique<ceres::Problem>(options);
  problem_api_ = api;
  cost_functions_.clear();

  const auto& parameter_arrays = arrays_.parameter_arrays();
  for (std::size_t k = 0; k < errors_.size(); ++k) {
    const Errors& errors = errors_[k];
    const std::size_t first = cost_functions_.size();
    cost_functions_.resize(first + errors.pixels.size);
    internal::ParallelForRanges(
        num_threads, errors.pixels.size, kCostFunctionsPerTask,
        [&](std::int64_t begin, std::int64_t end) {
          for (std::int64_t i = begin; i < end; ++i) {
            cost_functions_[first + i] =
                errors.type.make_cost_function(api, errors.pixels.data[i]);
          }
        });
    std::vector<double*> blocks;
    for (std::int64_t i = 0; i < errors.pixels.size; ++i) {
      blocks.clear();
      for (const auto& argument : arrays_.residual_arrays()[k].arguments) {
        const auto& array = parameter_arrays[argument.parameters.index];
        blocks.push_back(array.values.data +
                         std::int64_t{argument.indices.data[i]} *
                             array.block_size);
      }
      problem_->AddResidualBlock(cost_functions_[first + i].get(), loss_.get(),
                                 blocks);
    }
  }

  ForEachUsedBlock([&](int array, std::int64_t block, double* values) {
    if (ceres::Manifold* manifold = blocks_[array].manifold.get())
      problem_->SetManifold(values, manifold);
    const auto& constant = parameter_arrays[array].constant_blocks;
    if (std::find(constant.begin(), constant.end(), block) != constant.end())
      problem_->SetParameterBlockConstant(values);
  });
}

std::shared_ptr<ceres::ParameterBlockOrdering> Adjustment::Ordering(
    const std::vector<Role>& roles) const {
  auto ordering = std::make_shared<ceres::ParameterBlockOrdering>();
  ForEachUsedBlock([&](int array, std::int64_t, double* values) {
    const auto role =
        std::find(roles.begin(), roles.end(), blocks_[array].role);
    if (role != roles.end())
      ordering->AddElementToGroup(values,
                                  static_cast<int>(role - roles.begin()));
  });
  return ordering;
}

Adjustment::Result Adjustment::Solve(const Run& run) {
  if (run.use_stock_ceres && run.api == Api::kArrays)
    throw std::invalid_argument("stock Ceres has no array interface");
  Prepare(run.api, run.options.num_threads);
  Result result;
  const internal::Stopwatch stopwatch;
  if (run.use_stock_ceres) {
    ceres::Solve(run.options, problem_.get(), &result.summary);
    result.summary.backend = Backend::kCeres;
    result.summary.device = "CPU";
  } else if (run.api == Api::kArrays) {
    ceres_gpu::Solve(run.options, &arrays_, &result.summary);
  } else {
    ceres_gpu::Solve(run.options, problem_.get(), &result.summary);
  }
  result.seconds = stopwatch.Seconds();
  return result;
}

std::vector<double> Adjustment::Save() const {
  std::vector<double> saved;
  for (const auto& array : arrays_.parameter_arrays()) {
    saved.insert(saved.end(), array.values.data,
                 array.values.data + array.values.size);
  }
  return saved;
}

void Adjustment::Restore(const std::vector<double>& saved) {
  const double* next = saved.data();
  for (const auto& array : arrays_.parameter_arrays()) {
    std::copy_n(next, array.values.size, array.values.data);
    next += array.values.size;
  }
}

}  // namespace ceres_gpu::examples
