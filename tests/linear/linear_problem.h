// Seeded linear least-squares problems of any block structure, with the dense
// algebra that says what one Levenberg-Marquardt step must be.

#ifndef CERES_GPU_TESTS_LINEAR_LINEAR_PROBLEM_H_
#define CERES_GPU_TESTS_LINEAR_LINEAR_PROBLEM_H_

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "Eigen/Cholesky"
#include "ceres/cost_function.h"
#include "ceres/problem.h"

namespace ceres_gpu::test {

// r = sum of A_k x_k, minus b.
class LinearCost final : public ceres::CostFunction {
 public:
  using Matrix =
      Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  LinearCost(int height, const std::vector<int>& sizes, std::mt19937* random) {
    std::normal_distribution<double> normal;
    const auto draw = [&] { return normal(*random); };
    set_num_residuals(height);
    mutable_parameter_block_sizes()->assign(sizes.begin(), sizes.end());
    for (const int size : sizes)
      a.emplace_back(Matrix::NullaryExpr(height, size, draw));
    b = Eigen::VectorXd::NullaryExpr(height, draw);
  }

  bool Evaluate(const double* const* x, double* residuals,
                double** jacobians) const override {
    Eigen::Map<Eigen::VectorXd> r(residuals, b.size());
    r = -b;
    for (std::size_t k = 0; k < a.size(); ++k) {
      r += a[k].lazyProduct(
          Eigen::Map<const Eigen::VectorXd>(x[k], a[k].cols()));
      if (jacobians != nullptr && jacobians[k] != nullptr)
        std::copy_n(a[k].data(), a[k].size(), jacobians[k]);
    }
    return true;
  }

  std::vector<Matrix> a;
  Eigen::VectorXd b;
};

// Every parameter starts at zero.
class LinearProblem {
 public:
  explicit LinearProblem(unsigned seed) : random(seed) {}

  int AddBlock(int size, bool is_constant = false) {
    const int first_column = static_cast<int>(is_constant_.size());
    blocks_.push_back({first_column, std::vector<double>(size)});
    is_constant_.resize(first_column + size, is_constant);
    problem.AddParameterBlock(blocks_.back().values.data(), size);
    if (is_constant)
      problem.SetParameterBlockConstant(blocks_.back().values.data());
    return static_cast<int>(blocks_.size()) - 1;
  }

  // The arguments come in a random order.
  void AddResidual(int height, std::vector<int> blocks) {
    std::shuffle(blocks.begin(), blocks.end(), random);
    std::vector<int> sizes;
    std::vector<double*> pointers;
    for (const int block : blocks) {
      sizes.push_back(static_cast<int>(blocks_[block].values.size()));
      pointers.push_back(blocks_[block].values.data());
    }
    auto* cost = new LinearCost(height, sizes, &random);
    problem.AddResidualBlock(cost, nullptr, pointers);
    rows_.push_back({cost, std::move(blocks)});
  }

  int Uniform(int low, int high) {
    return std::uniform_int_distribution<int>(low, high)(random);
  }

  // Returns all values, and sets them to zero again.
  Eigen::VectorXd TakeValues() {
    Eigen::VectorXd x(is_constant_.size());
    for (Block& block : blocks_) {
      std::copy(block.values.begin(), block.values.end(),
                x.data() + block.first_column);
      std::fill(block.values.begin(), block.values.end(), 0.0);
    }
    return x;
  }

  struct Step {
    Eigen::VectorXd x;
    double model_cost_change;
  };

  // Solves (J'J + diag(J'J) / radius) x = J'b.
  Step DenseStep(double radius) const {
    const auto n = static_cast<Eigen::Index>(is_constant_.size());
    Eigen::MatrixXd h = Eigen::MatrixXd::Zero(n, n);
    Eigen::VectorXd g = Eigen::VectorXd::Zero(n);
    for (const Row& row : rows_) {
      for (std::size_t i = 0; i < row.blocks.size(); ++i) {
        const LinearCost::Matrix& a = row.cost->a[i];
        const int column = blocks_[row.blocks[i]].first_column;
        if (is_constant_[column]) continue;
        g.segment(column, a.cols()) += a.transpose().lazyProduct(row.cost->b);
        for (std::size_t j = 0; j < row.blocks.size(); ++j) {
          const int other = blocks_[row.blocks[j]].first_column;
          if (!is_constant_[other])
            h.block(column, other, a.cols(), row.cost->a[j].cols()) +=
                a.transpose().lazyProduct(row.cost->a[j]);
        }
      }
    }
    Eigen::MatrixXd damped = h;
    for (Eigen::Index i = 0; i < n; ++i)
      damped(i, i) = h(i, i) == 0 ? 1 : h(i, i) * (1 + 1 / radius);
    const Eigen::VectorXd x = damped.llt().solve(g);
    return {x, x.dot(g - h.lazyProduct(x) / 2)};
  }

  std::mt19937 random;
  ceres::Problem problem;

 private:
  struct Block {
    int first_column;
    std::vector<double> values;
  };
  struct Row {
    const LinearCost* cost;
    std::vector<int> blocks;
  };

  std::vector<Block> blocks_;
  std::vector<bool> is_constant_;
  std::vector<Row> rows_;
};

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_LINEAR_LINEAR_PROBLEM_H_
