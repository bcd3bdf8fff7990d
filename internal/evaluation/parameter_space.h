// Points of a program's parameter space, as state vectors on the executor: how
// they come from and go to the user's memory, and how a step moves them.

#ifndef CERES_GPU_INTERNAL_EVALUATION_PARAMETER_SPACE_H_
#define CERES_GPU_INTERNAL_EVALUATION_PARAMETER_SPACE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "program/structure.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

// How far a point moved, over the values of the variable blocks.
struct Displacement {
  CERES_GPU_HOST_DEVICE void operator+=(const Displacement& other) {
    squared_distance += other.squared_distance;
    max_distance = ::fmax(max_distance, other.max_distance);
    squared_norm_before += other.squared_norm_before;
  }
  double squared_distance;
  double max_distance;
  double squared_norm_before;
};

class ParameterSpace {
 public:
  ParameterSpace(Executor& executor, const Program& program,
                 const Structure& structure);

  // Reads the user's values. Throws InvalidProblem for one that is not usable.
  Buffer<double> Load() const;
  // Reads the user's values of the sets that are wholly constant.
  void LoadConstants(double* x) const;
  // Writes the user's values, except for those sets. x may be in host memory.
  void Store(const double* x) const;

  // result <- Plus(x, scale * step), clamped to the bounds. Returns nothing if
  // a manifold fails.
  std::optional<Pending<Displacement>> Plus(const double* x, double scale,
                                            const double* step,
                                            double* result) const;

  // Computes the manifolds' PlusJacobians at x. Returns false if one fails.
  bool UpdatePlusJacobians(const double* x);
  // Null for a set without a manifold.
  const double* plus_jacobians(int set) const {
    return Executor::kIsDevice
               ? manifold_sets_[set].plus_jacobians_on_device.data()
               : plus_jacobians_on_host(set);
  }
  const double* plus_jacobians_on_host(int set) const {
    return manifold_sets_[set].plus_jacobians.data();
  }

 private:
  // Empty for a set without a manifold.
  struct ManifoldSet {
    Borrowed<std::int32_t> first_column;
    Buffer<double> plus_jacobians;
    Buffer<double> plus_jacobians_on_device;
  };

  void LoadSet(const ParameterSet& set, double* x) const;
  bool PlusOnManifold(int set, const double* x, double scale,
                      const double* step, double* result) const;

  Executor& executor_;
  const Program& program_;
  const Structure& structure_;
  // By value of the state: its column, kFixedValue or kManifoldValue.
  Buffer<std::int32_t> value_columns_;
  Borrowed<double> lower_bounds_;
  Borrowed<double> upper_bounds_;
  std::vector<ManifoldSet> manifold_sets_;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_EVALUATION_PARAMETER_SPACE_H_
