// The choice of precision, on the host's arithmetic with given costs.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cholesky/host_backend.h"
#include "cholesky/refined_cholesky.h"
#include "gtest/gtest.h"
#include "platform/device_error.h"
#include "spd_system.h"

namespace ceres_gpu::internal {
namespace {

// A low-precision factor whose library reports an error.
class FaultyFactorization final : public Factorization {
 public:
  enum class Fault { kNone, kInFactorize, kInSolve };
  explicit FaultyFactorization(Fault fault) : fault_(fault) {}

  const char* precision() const override { return "faulty"; }
  void Factorize(const MatrixView&, const double*, double) override {
    if (fault_ == Fault::kInFactorize) Throw();
  }
  void Solve(const double*, double*, const CgState*) override { Throw(); }
  bool Succeeded() override { return true; }

 private:
  static void Throw() {
    throw DeviceError(DeviceError::Kind::kFault, "status 7");
  }

  Fault fault_;
};
using Fault = FaultyFactorization::Fault;

class PricedBackend final : public CholeskyBackend {
 public:
  PricedBackend(FactorizationCosts costs, Fault fault)
      : costs_(costs), fault_(fault) {}

  FactorizationCosts Costs(std::int64_t) const override { return costs_; }

  Memory& memory() override { return host_->memory(); }
  std::unique_ptr<Factorization> CreateFactorization(
      Precision precision, std::int64_t size) override {
    if (precision == Precision::kLow && fault_ != Fault::kNone)
      return std::make_unique<FaultyFactorization>(fault_);
    return host_->CreateFactorization(precision, size);
  }
  std::unique_ptr<CgBackend> CreateCgBackend() override {
    return host_->CreateCgBackend();
  }
  void ComputeScale(const MatrixView& matrix, double* scale) override {
    host_->ComputeScale(matrix, scale);
  }
  void Multiply(const MatrixView& matrix, const double* x, double* y,
                const CgState* cg) override {
    host_->Multiply(matrix, x, y, cg);
  }
  void Copy(const double* from, std::int64_t size, double* to) override {
    host_->Copy(from, size, to);
  }

 private:
  FactorizationCosts costs_;
  Fault fault_;
  std::unique_ptr<CholeskyBackend> host_ = CreateHostBackend({});
};

struct Step {
  double condition;
  double radius;
};

// The factorisations of each step, in order.
std::string Trace(bool asks_for_mixed, FactorizationCosts costs,
                  const std::vector<Step>& steps, Fault fault = Fault::kNone) {
  constexpr int kSize = 100;
  DenseCholesky::Options options;
  options.automatic_precision = true;
  options.use_mixed_precision_solves = asks_for_mixed;
  RefinedCholesky cholesky(options,
                           std::make_unique<PricedBackend>(costs, fault));
  std::string trace;
  for (const Step& step : steps) {
    const std::vector<double> coefficients =
        test::Coefficients(test::GeometricSpectrum(kSize, step.condition));
    std::vector<double> a;
    for (int at = 0; at < kSize * kSize; ++at)
      a.push_back(test::Entry(coefficients.data(), at % kSize, at / kSize));
    std::vector<double> x = test::RandomVector(kSize, 1);
    DenseCholesky::Result result;
    cholesky.Run({MatrixView{a.data(), kSize, kSize},
                  {DenseCholesky::StoppingRule::kBackwardError, step.radius},
                  true,
                  x.data(),
                  x.data()},
                 &result);
    EXPECT_TRUE(result.ok());
    trace += result.precision +
             (result.num_fp64_refactorizations > 0 ? "+FP64 " : " ");
  }
  return trace;
}

TEST(AutomaticPrecisionTest, UsesLowPrecisionOnlyWhereItCanWin) {
  EXPECT_EQ(Trace(false, {4, 2}, {{1e2, 1e4}}), "FP64 ");
  EXPECT_EQ(Trace(false, {20, 5}, {{1e2, 1e4}}), "FP32 ");
}

TEST(AutomaticPrecisionTest, StaysInFp64AfterAFailureUntilTheRadiusFalls) {
  EXPECT_EQ(
      Trace(false, {20, 5},
            {{1e2, 1e4}, {1e12, 1e12}, {1e2, 3e12}, {1e2, 5e11}, {1e2, 1e10}}),
      "FP32 FP32+FP64 FP64 FP64 FP32 ");
}

TEST(AutomaticPrecisionTest, LeavesLowPrecisionAfterASlowSuccess) {
  EXPECT_EQ(Trace(false, {30, 25}, {{1e2, 1e8}, {1e7, 1e8}, {1e2, 1e8}}),
            "FP32 FP32 FP64 ");
}

TEST(AutomaticPrecisionTest, YieldsToARequestForMixedPrecision) {
  EXPECT_EQ(Trace(true, {1, 1}, {{1e12, 1e12}, {1e6, 1e12}}),
            "FP32+FP64 FP32 ");
}

TEST(AutomaticPrecisionTest, RetriesInFp64AfterALibraryError) {
  for (Fault fault : {Fault::kInFactorize, Fault::kInSolve})
    EXPECT_EQ(Trace(true, {1, 1}, {{1e2, 1e4}}, fault), "faulty+FP64 ");
}

}  // namespace
}  // namespace ceres_gpu::internal
