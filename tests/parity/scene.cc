#include "parity/scene.h"

#include "ceres/ordered_groups.h"

namespace ceres_gpu::test {
namespace {

class FunctionCallback : public ceres::IterationCallback {
 public:
  explicit FunctionCallback(Scene::Callback function)
      : function_(std::move(function)) {}

  ceres::CallbackReturnType operator()(
      const ceres::IterationSummary& iteration) override {
    return function_(iteration);
  }

 private:
  Scene::Callback function_;
};

}  // namespace

Scene::Scene() {
  options.linear_solver_type = ceres::DENSE_SCHUR;
  options.logging_type = ceres::SILENT;
}

double* Scene::AddBlock(std::vector<double> values) {
  std::vector<double>& block = blocks_.emplace_back(std::move(values));
  problem.AddParameterBlock(block.data(), static_cast<int>(block.size()));
  return block.data();
}

std::vector<double> Scene::Values() const {
  std::vector<double> values;
  for (const auto& block : blocks_) {
    values.insert(values.end(), block.begin(), block.end());
  }
  return values;
}

void Scene::AddCallback(Callback callback) {
  options.callbacks.push_back(Make<FunctionCallback>(std::move(callback)));
}

void Scene::TraceValues() {
  for (double value : Values()) trace.push_back(value);
}

void Scene::SetOrdering(const std::vector<std::vector<double*>>& groups) {
  auto ordering = std::make_shared<ceres::ParameterBlockOrdering>();
  for (size_t group = 0; group < groups.size(); ++group) {
    for (double* block : groups[group]) {
      ordering->AddElementToGroup(block, static_cast<int>(group));
    }
  }
  options.linear_solver_ordering = ordering;
}

double Scene::Normal(double sigma) {
  return sigma * std::normal_distribution<double>()(random);
}

std::vector<double> Scene::Normals(int count, double sigma) {
  std::vector<double> values(count);
  for (double& value : values) value = Normal(sigma);
  return values;
}

int Scene::Integer(int lowest, int highest) {
  return std::uniform_int_distribution<int>(lowest, highest)(random);
}

bool Scene::Chance(double probability) {
  return std::bernoulli_distribution(probability)(random);
}

}  // namespace ceres_gpu::test
