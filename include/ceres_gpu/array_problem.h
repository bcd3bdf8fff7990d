// A least-squares problem given as arrays, with no object per residual.
//
//   ceres_gpu::ArrayProblem problem;
//   auto cameras = problem.AddParameterArray(camera_values, 9);
//   auto points = problem.AddParameterArray(point_values, 3);
//   problem.AddResidualArray<ceres_gpu::AutoDiff<Reprojection, 2, 9, 3>>(
//       functors, loss, {{cameras, camera_indices}, {points, point_indices}});
//   ceres_gpu::Solve(options, &problem, &summary);
//
// Each array may be in host or device memory. The problem copies and owns
// nothing: arrays, losses and manifolds must live until Solve returns. Mistakes
// are reported by Solve, as FAILURE, before anything is written.

#ifndef CERES_GPU_ARRAY_PROBLEM_H_
#define CERES_GPU_ARRAY_PROBLEM_H_

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ceres_gpu/functor.h"

namespace ceres {
class Manifold;
}  // namespace ceres

namespace ceres_gpu {

// A pointer and a number of elements. A std::vector converts to one.
template <class T>
struct Span {
  Span(T* data, std::int64_t size) : data(data), size(size) {}
  template <class Container,
            class = std::enable_if_t<std::is_convertible_v<
                decltype(std::declval<Container&>().data()), T*>>>
  Span(Container& container)
      : data(container.data()),
        size(static_cast<std::int64_t>(container.size())) {}

  T* data;
  std::int64_t size;
};

class ArrayProblem {
 public:
  // Names an array of parameter blocks of this problem.
  struct ParameterArrayId {
    int index = -1;
  };

  // One argument of a functor: residual block i takes block indices[i].
  struct Argument {
    ParameterArrayId parameters;
    Span<const std::int32_t> indices;
  };

  struct Bound {
    std::int64_t block;
    int coordinate;
    double lower;
    double upper;
  };

  struct ParameterArray {
    Span<double> values;
    int block_size;
    const ceres::Manifold* manifold = nullptr;
    bool is_constant = false;
    std::vector<std::int64_t> constant_blocks = {};
    std::vector<Bound> bounds = {};
  };

  struct ResidualArray {
    const FunctorType* type;
    const void* functors;
    std::int64_t size;
    const ceres::LossFunction* loss;
    std::vector<Argument> arguments;
  };

  // Adds values.size / block_size parameter blocks, one after the other.
  ParameterArrayId AddParameterArray(Span<double> values, int block_size);

  // Gives every block of the array this manifold.
  void SetManifold(ParameterArrayId parameters,
                   const ceres::Manifold* manifold);

  // Holds the whole array, or one of its blocks, constant.
  void SetConstant(ParameterArrayId parameters);
  void SetConstant(ParameterArrayId parameters, std::int64_t block);

  // Keeps one coordinate of one block within [lower, upper].
  void SetBounds(ParameterArrayId parameters, std::int64_t block,
                 int coordinate, double lower, double upper);

  // Adds a residual block per functor, all with this loss (or null for none).
  template <class Evaluator>
  void AddResidualArray(Span<const typename Evaluator::Functor> functors,
                        const ceres::LossFunction* loss,
                        std::vector<Argument> arguments) {
    residual_arrays_.push_back({&FunctorTypeOf<Evaluator>(), functors.data,
                                functors.size, loss, std::move(arguments)});
  }

  const std::vector<ParameterArray>& parameter_arrays() const {
    return parameter_arrays_;
  }
  const std::vector<ResidualArray>& residual_arrays() const {
    return residual_arrays_;
  }
  // Whether a setter was given an id that is not of this problem.
  bool saw_unknown_id() const { return saw_unknown_id_; }

 private:
  ParameterArray* Find(ParameterArrayId parameters);

  std::vector<ParameterArray> parameter_arrays_;
  std::vector<ResidualArray> residual_arrays_;
  bool saw_unknown_id_ = false;
};

}  // namespace ceres_gpu

#endif  // CERES_GPU_ARRAY_PROBLEM_H_
