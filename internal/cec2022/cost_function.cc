// A function's residuals are its parts' rho (residuals.h) times sqrt(2). In a
// composition, with w_k the share of component k in the blend, they are
//
//   sqrt(2 w_k lambda_k) rho_k  and, unless it is 0,  sqrt(2 w_k bias_k).
//
// The shares depend on x: the gradient of sqrt(w_k) is sqrt(w_k) times half the
// gradient of log w_k, which stays finite where w_k underflows.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <vector>

#include "Eigen/Core"
#include "cec2022/objective.h"
#include "cec2022/plan.h"
#include "cec2022/report_errors.h"
#include "cec2022/residuals.h"
#include "ceres_gpu/cec2022_cost_function.h"
#include "program/program.h"

namespace ceres_gpu::cec2022 {
namespace {

static_assert(kLargestEliminatedBlock == internal::kMaxEliminatedSize);

using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMajorMatrix =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Lanes = ScalarLanes<double>;

struct Shares {
  VectorXd values;
  MatrixXd log_gradients;  // A column for each component.
};

// Column k of `displacements` is x - o_k.
Shares ComputeShares(const Layout& layout, const MatrixXd& displacements) {
  const int count = layout.num_components;
  Shares shares = {VectorXd::Ones(count),
                   MatrixXd::Zero(layout.dimension, count)};
  if (count == 1) return shares;
  const VectorXd squared_distances = displacements.colwise().squaredNorm();
  const BlendWeights<Lanes> weights(layout, squared_distances);
  for (int k = 0; k < count; ++k) {
    shares.values[k] = weights(layout.components[k], squared_distances[k]);
  }
  shares.values /= shares.values.sum();
  // The shares are constant far outside the box, and a cone's tip at a shift.
  if (weights.AreEqual() || squared_distances.minCoeff() == 0) return shares;
  for (int k = 0; k < count; ++k) {
    shares.log_gradients.col(k) =
        -(2 * layout.components[k].decay + 1 / squared_distances[k]) *
        displacements.col(k);
  }
  // The gradient of log w_k is sum over j of w_j (column k - column j); written
  // so, nothing cancels where one share is nearly 1.
  const MatrixXd of_weights = shares.log_gradients;
  for (int k = 0; k < count; ++k) {
    shares.log_gradients.col(k) =
        -(of_weights.colwise() - of_weights.col(k)).lazyProduct(shares.values);
  }
  return shares;
}

class SuiteCostFunction final : public ceres::CostFunction {
 public:
  SuiteCostFunction(const Instance& instance,
                    const CostFunctionOptions& options)
      : plan_(instance) {
    const int dimension = plan_.layout.dimension;
    int first = options.first_block_size;
    if (first != 0 && (!options.split || first < 1 || first >= dimension)) {
      throw std::invalid_argument(
          "first_block_size needs split, and must be from 1 to " +
          std::to_string(dimension - 1) + ".");
    }
    if (first == 0) first = std::min(dimension / 2, kLargestEliminatedBlock);
    *mutable_parameter_block_sizes() =
        options.split ? std::vector{first, dimension - first}
                      : std::vector{dimension};
    int count = 0;
    ForEachRow(VectorXd::Zero(dimension), /*with_gradients=*/false,
               [&](double, const VectorXd&) { ++count; });
    set_num_residuals(count);
  }

  bool Evaluate(double const* const* parameters, double* residuals,
                double** jacobians) const override {
    const std::vector<int>& sizes = parameter_block_sizes();
    VectorXd x(plan_.layout.dimension);
    for (std::size_t b = 0, at = 0; b < sizes.size(); at += sizes[b++]) {
      std::copy_n(parameters[b], sizes[b], x.data() + at);
    }
    std::ptrdiff_t row = 0;
    ForEachRow(x, jacobians != nullptr,
               [&](double residual, const VectorXd& gradient) {
                 for (std::size_t b = 0, at = 0; jacobians && b < sizes.size();
                      at += sizes[b++]) {
                   if (jacobians[b] == nullptr) continue;
                   std::copy_n(gradient.data() + at, sizes[b],
                               jacobians[b] + row * sizes[b]);
                 }
                 residuals[row++] = residual;
               });
    return VectorXd::Map(residuals, row).allFinite();
  }

 private:
  // Calls emit(residual, its gradient) for each residual in turn.
  void ForEachRow(
      const VectorXd& x, bool with_gradients,
      const std::function<void(double, const VectorXd&)>& emit) const {
    const Layout& layout = plan_.layout;
    const std::ptrdiff_t dimension = layout.dimension;
    MatrixXd displacements(dimension, layout.num_components);
    for (std::ptrdiff_t i = 0; i < displacements.size(); ++i) {
      displacements(i) =
          Step<Lanes>(x[i % dimension] - plan_.shifts[i], layout.step_scale);
    }
    const Shares shares = ComputeShares(layout, displacements);
    const int size = with_gradients ? layout.dimension : 0;
    const VectorXd slopes = DisplacementSlopes(x).head(size);
    VectorXd gradient(size);

    for (int k = 0; k < layout.num_components; ++k) {
      const Component& component = layout.components[k];
      const auto log_gradient = shares.log_gradients.col(k).head(size);
      const double factor = std::sqrt(2 * shares.values[k] * component.lambda);
      ForEachResidualOfComponent(
          k, displacements.col(k), size,
          [&](double rho, const double* rho_gradient) {
            gradient = factor *
                       (VectorXd::Map(rho_gradient, size).cwiseProduct(slopes) +
                        rho / 2 * log_gradient);
            emit(factor * rho, gradient);
          });
      if (component.bias == 0) continue;
      const double residual = std::sqrt(2 * shares.values[k] * component.bias);
      gradient = residual / 2 * log_gradient;
      emit(residual, gradient);
    }
  }

  void ForEachResidualOfComponent(
      int k, const VectorXd& displacement, int gradient_size,
      const std::function<void(double, const double*)>& emit) const {
    const Layout& layout = plan_.layout;
    const Component& component = layout.components[k];
    const Part* parts = layout.parts + component.first_part;
    const std::ptrdiff_t dimension = layout.dimension;
    const double* matrix = nullptr;
    VectorXd z = parts[0].scale * displacement;
    if (component.matrix >= 0) {
      matrix = &plan_.matrices[component.matrix * dimension * dimension];
      z.noalias() =
          RowMajorMatrix::Map(matrix, dimension, dimension) * displacement;
    }
    for (int p = 0; p < component.num_parts; ++p) {
      const int first = parts[p].first;
      ForEachResidual(
          {parts[p], &z[first], &plan_.coefficients[k * dimension + first],
           matrix ? matrix + first * dimension : nullptr, gradient_size},
          emit);
    }
  }

  // The derivative of Step in each coordinate: 0 where it rounds.
  VectorXd DisplacementSlopes(const VectorXd& x) const {
    const double step_scale = plan_.layout.step_scale;
    VectorXd slopes = VectorXd::Ones(x.size());
    for (std::ptrdiff_t i = 0; step_scale != 0 && i < x.size(); ++i) {
      slopes[i] = IsRounded<Lanes>(step_scale * (x[i] - plan_.shifts[i]))
                      ? 0
                      : step_scale;
    }
    return slopes;
  }

  Plan<double> plan_;
};

}  // namespace

std::unique_ptr<ceres::CostFunction> CreateCostFunction(
    const Instance& instance, const CostFunctionOptions& options,
    std::string* error) {
  std::unique_ptr<ceres::CostFunction> cost_function;
  ReportErrors(error, [&] {
    cost_function = std::make_unique<SuiteCostFunction>(instance, options);
  });
  return cost_function;
}

ceres::ResidualBlockId AddBoundedResidualBlock(
    ceres::CostFunction* cost_function, double* x, ceres::Problem* problem) {
  std::vector<double*> blocks;
  for (const int size : cost_function->parameter_block_sizes()) {
    problem->AddParameterBlock(x, size);
    for (int i = 0; i < size; ++i) {
      problem->SetParameterLowerBound(x, i, -kBound);
      problem->SetParameterUpperBound(x, i, kBound);
    }
    blocks.push_back(x);
    x += size;
  }
  return problem->AddResidualBlock(cost_function, nullptr, blocks);
}

std::shared_ptr<ceres::ParameterBlockOrdering> EliminateFirstBlock(
    const ceres::CostFunction& cost_function, double* x) {
  auto ordering = std::make_shared<ceres::ParameterBlockOrdering>();
  int group = 0;
  for (const int size : cost_function.parameter_block_sizes()) {
    ordering->AddElementToGroup(x, group++);
    x += size;
  }
  return ordering;
}

}  // namespace ceres_gpu::cec2022
