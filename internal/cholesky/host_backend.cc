#include "cholesky/host_backend.h"

#include <algorithm>
#include <cmath>

#include "Eigen/Core"
#include "cholesky/host_factorization.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

// Rows of a product for each task: long enough to read columns at full speed.
constexpr std::int64_t kProductRows = 256;

// A step is bound by memory and a factorisation by arithmetic. For each this
// many rows, the FP64 factorisation costs one step more; FP32 costs half.
constexpr double kRowsPerStep = 250.0;

class HostBackend final : public CholeskyBackend {
 public:
  explicit HostBackend(const DenseCholesky::Options& options)
      : options_(options) {}

  Memory& memory() override { return HostMemory(); }

  FactorizationCosts Costs(std::int64_t size) const override {
    const double steps = static_cast<double>(size) / kRowsPerStep;
    return {steps, steps / 2};
  }

  std::unique_ptr<Factorization> CreateFactorization(
      Precision precision, std::int64_t size) override {
    return CreateHostFactorization(options_, precision, size);
  }

  std::unique_ptr<CgBackend> CreateCgBackend() override {
    return CreateHostCgBackend();
  }

  void ComputeScale(const MatrixView& matrix, double* scale) override {
    for (std::int64_t i = 0; i < matrix.size; ++i)
      scale[i] = 1 / std::sqrt(matrix.values[i * matrix.leading_dimension + i]);
  }

  // Each task owns some rows of y, so it reads those rows and those columns.
  void Multiply(const MatrixView& matrix, const double* x_values,
                double* y_values, const CgState*) override {
    const std::int64_t size = matrix.size;
    const Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>> a(
        matrix.values, size, size,
        Eigen::OuterStride<>(matrix.leading_dimension));
    const Eigen::Map<const Eigen::VectorXd> x(x_values, size);
    ParallelForRanges(
        options_.num_threads, size, kProductRows,
        [&](std::int64_t begin, std::int64_t end) {
          const std::int64_t rows = end - begin;
          Eigen::Map<Eigen::VectorXd> y(y_values + begin, rows);
          y.noalias() = a.block(begin, begin, rows, rows)
                            .selfadjointView<Eigen::Lower>() *
                        x.segment(begin, rows);
          y.noalias() += a.block(begin, 0, rows, begin) * x.head(begin);
          y.noalias() += a.block(end, begin, size - end, rows).transpose() *
                         x.tail(size - end);
        });
  }

  void Copy(const double* from, std::int64_t size, double* to) override {
    std::copy_n(from, size, to);
  }

 private:
  DenseCholesky::Options options_;
};

}  // namespace

std::unique_ptr<CholeskyBackend> CreateHostBackend(
    const DenseCholesky::Options& options) {
  return std::make_unique<HostBackend>(options);
}

}  // namespace ceres_gpu::internal
