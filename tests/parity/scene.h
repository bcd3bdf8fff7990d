// A ceres::Problem together with its parameters, options and results, so that a
// test can build the same one twice and give it to two solvers.

#ifndef CERES_GPU_TESTS_PARITY_SCENE_H_
#define CERES_GPU_TESTS_PARITY_SCENE_H_

#include <deque>
#include <functional>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "ceres/iteration_callback.h"
#include "ceres/problem.h"
#include "ceres_gpu/solver.h"

namespace ceres_gpu::test {

class Scene {
 public:
  using Callback =
      std::function<ceres::CallbackReturnType(const ceres::IterationSummary&)>;

  Scene();

  // Adds a parameter block to the problem.
  double* AddBlock(std::vector<double> values);
  double* block(int i) { return blocks_[i].data(); }
  int num_blocks() const { return static_cast<int>(blocks_.size()); }

  // Every block's values, one block after the other.
  std::vector<double> Values() const;

  void AddCallback(Callback callback);

  // Appends the present parameters to the trace.
  void TraceValues();

  // Gives the options an ordering with these groups.
  void SetOrdering(const std::vector<std::vector<double*>>& groups);

  // Keeps an object alive for as long as the scene.
  template <class T, class... Arguments>
  T* Make(Arguments&&... arguments) {
    auto object = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    owned_.push_back(object);
    return object.get();
  }

  // Seeded random numbers.
  double Normal(double sigma);
  std::vector<double> Normals(int count, double sigma);
  int Integer(int lowest, int highest);
  bool Chance(double probability);

  std::mt19937 random;
  ceres::Problem problem;
  // DENSE_SCHUR and silent, and otherwise Ceres's defaults.
  Solver::Options options;
  Solver::Summary summary;
  // What callbacks saw, which has to be the same under both solvers.
  std::vector<double> trace;

 private:
  std::deque<std::vector<double>> blocks_;
  std::vector<std::shared_ptr<void>> owned_;
};

using SceneBuilder = std::function<void(Scene&)>;

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_PARITY_SCENE_H_
