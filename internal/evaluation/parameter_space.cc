#include "evaluation/parameter_space.h"

#include <algorithm>
#include <string>

#include "evaluation/manifolds.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

constexpr std::int32_t kFixedValue = -1;
constexpr std::int32_t kManifoldValue = -2;
constexpr std::int64_t kBlocksPerTask = 8192;

void FindValueColumns(Executor& executor, const ParameterSet& set,
                      const std::int32_t* first_column,
                      std::int32_t* value_column) {
  const int size = set.size;
  const bool has_manifold = set.has_manifold();
  executor.ForEach(set.num_values(), [=] CERES_GPU_KERNEL(std::int64_t i) {
    const auto value = static_cast<std::int32_t>(i);
    const std::int32_t column = first_column[value / size];
    value_column[i] = column < 0     ? kFixedValue
                      : has_manifold ? kManifoldValue
                                     : column + value % size;
  });
}

std::optional<std::int64_t> FindUnusable(Executor& executor,
                                         const Buffer<double>& values) {
  const double* x = values.data();
  return FindFirst(
      executor, values.size(),
      [=] CERES_GPU_KERNEL(std::int64_t i) { return !detail::IsUsable(x[i]); });
}

// The set's part of scale * step, with a place for every block.
Buffer<double> GatherStep(Executor& executor, const ParameterSet& set,
                          const std::int32_t* first_column, double scale,
                          const double* step) {
  const int size = set.tangent_size;
  Buffer<double> gathered =
      Allocate<double>(executor, std::int64_t{set.count} * size);
  double* delta = gathered.data();
  executor.ForEach(gathered.size(), [=] CERES_GPU_KERNEL(std::int64_t i) {
    const std::int32_t column = first_column[i / size];
    delta[i] = column < 0 ? 0 : scale * step[column + i % size];
  });
  return gathered;
}

// The manifolds' values are in `result` already.
Pending<Displacement> AddAndClamp(Executor& executor,
                                  const Buffer<std::int32_t>& value_columns,
                                  const double* lower, const double* upper,
                                  const double* x, double scale,
                                  const double* step, double* result) {
  const std::int32_t* value_column = value_columns.data();
  return executor.Reduce<Displacement>(
      value_columns.size(), [=] CERES_GPU_KERNEL(std::int64_t i) {
        const std::int32_t column = value_column[i];
        const double before = x[i];
        if (column == kFixedValue) {
          result[i] = before;
          return Displacement{};
        }
        double after = column == kManifoldValue ? result[i]
                                                : before + scale * step[column];
        if (lower != nullptr)
          after = after < lower[i]   ? lower[i]
                  : after > upper[i] ? upper[i]
                                     : after;
        result[i] = after;
        return Displacement{(after - before) * (after - before),
                            ::fabs(after - before), before * before};
      });
}

}  // namespace

ParameterSpace::ParameterSpace(Executor& executor, const Program& program,
                               const Structure& structure)
    : executor_(executor),
      program_(program),
      structure_(structure),
      value_columns_(executor.memory(), program.num_values) {
  for (const ParameterSet& set : program.sets) {
    const std::int32_t* first_column =
        structure.columns.first_column.data() + set.first_block;
    FindValueColumns(executor, set, first_column,
                     value_columns_.data() + set.first_value);
    ManifoldSet& manifold_set = manifold_sets_.emplace_back();
    if (!set.has_manifold()) continue;
    const std::int64_t num_values = set.num_values() * set.tangent_size;
    manifold_set.first_column =
        BorrowForHost(executor, first_column, set.count);
    manifold_set.plus_jacobians = Buffer<double>(HostMemory(), num_values);
    if (Executor::kIsDevice)
      manifold_set.plus_jacobians_on_device =
          Allocate<double>(executor, num_values);
  }
  if (program.lower_bounds.empty()) return;
  lower_bounds_ = BorrowForKernels(executor, program.lower_bounds.data(),
                                   program.num_values);
  upper_bounds_ = BorrowForKernels(executor, program.upper_bounds.data(),
                                   program.num_values);
}

void ParameterSpace::LoadSet(const ParameterSet& set, double* x) const {
  Buffer<double> gathered(HostMemory(),
                          set.values == nullptr ? set.num_values() : 0);
  ParallelForRanges(
      executor_.num_threads(), static_cast<std::int64_t>(set.blocks.size()),
      kBlocksPerTask, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i)
          std::copy_n(set.blocks[i], set.size, gathered.data() + i * set.size);
      });
  executor_.Import(x + set.first_value,
                   set.values == nullptr ? gathered.data() : set.values,
                   set.num_values() * sizeof(double));
}

Buffer<double> ParameterSpace::Load() const {
  Buffer<double> x = Allocate<double>(executor_, program_.num_values);
  for (const ParameterSet& set : program_.sets) LoadSet(set, x.data());
  const std::optional<std::int64_t> bad = FindUnusable(executor_, x);
  if (!bad) return x;
  std::size_t set = program_.sets.size() - 1;
  while (program_.sets[set].first_value > *bad) --set;
  throw InvalidProblem("Parameter array " + std::to_string(set) +
                       " has an invalid value at position " +
                       std::to_string(*bad - program_.sets[set].first_value) +
                       ": it is not finite, or is Ceres's mark for unset.");
}

void ParameterSpace::LoadConstants(double* x) const {
  for (const ParameterSet& set : program_.sets) {
    if (set.tangent_size == 0 && set.values == nullptr) LoadSet(set, x);
  }
}

void ParameterSpace::Store(const double* x) const {
  for (const ParameterSet& set : program_.sets) {
    if (set.tangent_size == 0) continue;
    if (set.values != nullptr) {
      const std::int64_t bytes = set.num_values() * sizeof(double);
      IsDevicePointer(x)
          ? executor_.Export(set.values, x + set.first_value, bytes)
          : CopyAnyMemory(set.values, x + set.first_value, bytes);
      continue;
    }
    const Borrowed<double> values =
        BorrowForHost(executor_, x + set.first_value, set.num_values());
    ParallelForRanges(executor_.num_threads(), set.count, kBlocksPerTask,
                      [&](std::int64_t begin, std::int64_t end) {
                        for (std::int64_t i = begin; i < end; ++i)
                          std::copy_n(values.data + i * set.size, set.size,
                                      set.blocks[i]);
                      });
  }
}

bool ParameterSpace::PlusOnManifold(int index, const double* x, double scale,
                                    const double* step, double* result) const {
  const ParameterSet& set = program_.sets[index];
  const Buffer<double> delta = GatherStep(
      executor_, set, structure_.columns.first_column.data() + set.first_block,
      scale, step);
  Buffer<double> moved(HostMemory(), set.num_values());
  if (!ManifoldPlus(
          set, manifold_sets_[index].first_column.data,
          BorrowForHost(executor_, x + set.first_value, set.num_values()).data,
          BorrowForHost(executor_, delta.data(), delta.size()).data,
          moved.data(), executor_.num_threads())) {
    return false;
  }
  executor_.Import(result + set.first_value, moved.data(), moved.bytes());
  return true;
}

std::optional<Pending<Displacement>> ParameterSpace::Plus(
    const double* x, double scale, const double* step, double* result) const {
  for (int set = 0; set < static_cast<int>(program_.sets.size()); ++set) {
    if (program_.sets[set].has_manifold() &&
        !PlusOnManifold(set, x, scale, step, result))
      return std::nullopt;
  }
  return AddAndClamp(executor_, value_columns_, lower_bounds_.data,
                     upper_bounds_.data, x, scale, step, result);
}

bool ParameterSpace::UpdatePlusJacobians(const double* x) {
  for (std::size_t index = 0; index < program_.sets.size(); ++index) {
    const ParameterSet& set = program_.sets[index];
    if (!set.has_manifold()) continue;
    ManifoldSet& manifold_set = manifold_sets_[index];
    if (!ManifoldPlusJacobians(
            set, manifold_set.first_column.data,
            BorrowForHost(executor_, x + set.first_value, set.num_values())
                .data,
            manifold_set.plus_jacobians.data(), executor_.num_threads())) {
      return false;
    }
    Buffer<double>& copy = manifold_set.plus_jacobians_on_device;
    executor_.Import(copy.data(), manifold_set.plus_jacobians.data(),
                     copy.bytes());
  }
  return true;
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
