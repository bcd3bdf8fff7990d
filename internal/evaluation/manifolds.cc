#include "evaluation/manifolds.h"

#include <algorithm>
#include <atomic>

#include "ceres/manifold.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

constexpr std::int64_t kBlocksPerTask = 1024;

template <class Call>
bool AllSucceed(const ParameterSet& set, int num_threads, const Call& call) {
  std::atomic<bool> succeeded = true;
  ParallelForRanges(num_threads, set.count, kBlocksPerTask,
                    [&](std::int64_t begin, std::int64_t end) {
                      for (std::int64_t block = begin; block < end; ++block) {
                        if (!call(block)) succeeded = false;
                      }
                    });
  return succeeded;
}

}  // namespace

bool ManifoldPlus(const ParameterSet& set, const std::int32_t* first_column,
                  const double* x, const double* delta, double* result,
                  int num_threads) {
  return AllSucceed(set, num_threads, [&](std::int64_t block) {
    const std::int64_t first = block * set.size;
    std::copy_n(x + first, set.size, result + first);
    return first_column[block] < 0 ||
           set.manifold(block)->Plus(
               x + first, delta + block * set.tangent_size, result + first);
  });
}

bool ManifoldPlusJacobians(const ParameterSet& set,
                           const std::int32_t* first_column, const double* x,
                           double* jacobians, int num_threads) {
  const std::int64_t num_values = std::int64_t{set.size} * set.tangent_size;
  return AllSucceed(set, num_threads, [&](std::int64_t block) {
    double* jacobian = jacobians + block * num_values;
    std::fill_n(jacobian, num_values, detail::kUnwritten);
    return first_column[block] < 0 ||
           (set.manifold(block)->PlusJacobian(x + block * set.size, jacobian) &&
            std::all_of(jacobian, jacobian + num_values,
                        [](double value) { return detail::IsUsable(value); }));
  });
}

}  // namespace ceres_gpu::internal
