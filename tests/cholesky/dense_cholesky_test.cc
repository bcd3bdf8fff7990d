// The contract of DenseCholesky, for every back end and every path within one.

#include "ceres_gpu/dense_cholesky.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "spd_system.h"
#include "support/test_support.h"

#ifdef CERES_GPU_WITH_CUDA
#include "cholesky/cuda_dense_cholesky.h"
#endif

namespace ceres_gpu::test {
namespace {

using Result = DenseCholesky::Result;
using Status = DenseCholesky::Status;
using Vector = std::vector<double>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kBackwardError = 1e-15;

// D A D x = D b, for a matrix of spd_system.h. The upper triangle and the
// padding hold NaN, and the leading dimension leaves columns unaligned.
class System {
 public:
  explicit System(const Vector& eigenvalues)
      : size_(static_cast<int>(eigenvalues.size())),
        coefficients_(Coefficients(eigenvalues)),
        values_(eigenvalues.size() * (size_ + kPadding), kNan),
        scale_(size_, 1.0) {
    for (int j = 0; j < size_; ++j) {
      for (int i = j; i < size_; ++i)
        at(i, j) = Entry(coefficients_.data(), i, j);
    }
    rhs = Multiply(RandomVector(size_, 1));
  }
  System(int size, double condition)
      : System(GeometricSpectrum(size, condition)) {}

  double& at(int i, int j) { return values_[j * (size_ + kPadding) + i]; }
  DenseCholesky::Matrix matrix() const {
    return {values_.data(), size_, size_ + kPadding};
  }

  // By a power of two, which rounds nothing.
  void ScaleRowAndColumn(int index, int exponent) {
    const double factor = std::ldexp(1.0, exponent);
    for (int j = 0; j <= index; ++j) at(index, j) *= factor;
    for (int i = index; i < size_; ++i) at(i, index) *= factor;
    rhs[index] *= factor;
    scale_[index] *= factor;
  }

  // Of the unscaled system, which is the stricter test.
  double BackwardError(Vector solution) const {
    Vector unscaled_rhs = rhs;
    for (int i = 0; i < size_; ++i) {
      solution[i] *= scale_[i];
      unscaled_rhs[i] /= scale_[i];
    }
    return test::BackwardError(Multiply(solution), solution, unscaled_rhs);
  }

  // x'A x / 2 - b'x, if no row is scaled.
  double Model(const Vector& x) const {
    const Vector product = Multiply(x);
    AccurateSum sum;
    for (int i = 0; i < size_; ++i)
      sum.AddProduct(x[i], product[i] / 2 - rhs[i]);
    return sum.value();
  }

  Vector rhs;

 private:
  static constexpr int kPadding = 3;

  Vector Multiply(const Vector& x) const {
    Vector product(size_);
    for (int i = 0; i < size_; ++i) {
      AccurateSum sum;
      for (int j = 0; j < size_; ++j)
        sum.AddProduct(Entry(coefficients_.data(), i, j), x[j]);
      product[i] = sum.value();
    }
    return product;
  }

  int size_;
  Vector coefficients_;
  Vector values_;
  Vector scale_;
};

struct Path {
  const char* name;
  ceres::DenseLinearAlgebraLibraryType library;
  const char* precision;
  bool only_cusolver = false;
  int panel_width = 0;
  int panels_per_group = 1;

  bool is_mixed() const { return std::strcmp(precision, "FP64") != 0; }
};

void PrintTo(const Path& path, std::ostream* out) { *out << path.name; }

const std::vector<Path> kFp64Paths = {
    {"Eigen", ceres::EIGEN, "FP64"},
    {"Lapack", ceres::LAPACK, "FP64"},
    {"Cuda", ceres::CUDA, "FP64"},
    {"Cusolver", ceres::CUDA, "FP64", true},
};
const std::vector<Path> kMixedPaths = {
    {"EigenMixed", ceres::EIGEN, "FP32"},
    {"LapackMixed", ceres::LAPACK, "FP32"},
    {"CudaMixed", ceres::CUDA, "split FP16"},
    {"CudaMixedInPanels", ceres::CUDA, "split FP16", false, 128},
    {"CudaMixedInGroups", ceres::CUDA, "split FP16", false, 64, 3},
    {"CusolverMixed", ceres::CUDA, "FP32", true},
};

class DenseCholeskyTest : public testing::TestWithParam<Path> {
 protected:
  void SetUp() override {
    const Path& path = GetParam();
    if (path.library == ceres::CUDA) {
      SKIP_WITHOUT_GPU();
      if (!path.only_cusolver && ListDevices()[0].compute_capability < 80)
        GTEST_SKIP() << "Needs compute capability 8.0";
    }
    options_.dense_linear_algebra_library_type = path.library;
    options_.use_mixed_precision_solves = path.is_mixed();
    options_.num_threads = 2;
  }

  std::unique_ptr<DenseCholesky> Create() const {
#ifdef CERES_GPU_WITH_CUDA
    const Path& path = GetParam();
    if (path.only_cusolver || path.panel_width > 0) {
      return internal::CreateCudaDenseCholesky(
          options_, nullptr,
          {path.only_cusolver,
           internal::PanelShape{path.panel_width, path.panels_per_group}});
    }
#endif
    return DenseCholesky::Create(options_);
  }

  Result Solve(DenseCholesky& cholesky, const System& system) {
    solution_.assign(system.rhs.size(), kNan);
    return cholesky.FactorAndSolve(system.matrix(), hints_, system.rhs.data(),
                                   solution_.data());
  }
  Result Solve(const System& system) { return Solve(*Create(), system); }

  void ExpectAccurate(const System& system, const Result& result) const {
    EXPECT_TRUE(result.ok()) << result.message;
    EXPECT_EQ(result.precision, GetParam().precision);
    EXPECT_EQ(result.num_low_precision_factorizations,
              GetParam().is_mixed() ? 1 : 0);
    EXPECT_LE(system.BackwardError(solution_), kBackwardError);
  }
  void ExpectAccurateFromFirstFactor(const System& system,
                                     const Result& result) const {
    ExpectAccurate(system, result);
    EXPECT_EQ(result.num_fp64_refactorizations, 0);
  }

  DenseCholesky::Options options_;
  DenseCholesky::Hints hints_;
  Vector solution_;
};

TEST_P(DenseCholeskyTest, SolvesEverySmallSize) {
  const auto cholesky = Create();
  for (int size = 1; size <= 70; ++size) {
    for (const double condition : {1e2, 1e6, 1e14}) {
      SCOPED_TRACE(testing::Message() << size << " rows, " << condition);
      const System system(size, condition);
      const Result result = Solve(*cholesky, system);
      ExpectAccurate(system, result);
      EXPECT_TRUE(condition > 1e6 || result.num_fp64_refactorizations == 0);
    }
  }
}

TEST_P(DenseCholeskyTest, SolvesSizesAroundBlockBoundaries) {
  const auto cholesky = Create();
  for (const int boundary : {96, 128, 192, 256, 384, 768}) {
    for (int size = boundary - 1; size <= boundary + 1; ++size) {
      SCOPED_TRACE(size);
      const System system(size, 1e6);
      ExpectAccurateFromFirstFactor(system, Solve(*cholesky, system));
    }
  }
}

TEST_P(DenseCholeskyTest, SolvesWithTheHostsLargerTiles) {
  const System system(1537, 1e6);
  ExpectAccurateFromFirstFactor(system, Solve(system));
}

TEST_P(DenseCholeskyTest, SolvesEveryCondition) {
  const auto cholesky = Create();
  for (int exponent = 2; exponent <= 14; ++exponent) {
    SCOPED_TRACE(exponent);
    const System system(300, std::pow(10.0, exponent));
    const Result result = Solve(*cholesky, system);
    ExpectAccurate(system, result);
    if (exponent <= 6 || exponent >= 12) {
      EXPECT_EQ(result.num_fp64_refactorizations,
                GetParam().is_mixed() && exponent >= 12 ? 1 : 0);
    }
  }
}

// Pairs of nearly equal columns make the diagonal blocks ill-conditioned in a
// way that no scaling cures, which is the worst case for inverting them.
TEST_P(DenseCholeskyTest, SolvesWithNearlyDependentNeighbours) {
  constexpr int kSize = 150;
  constexpr int kRows = 2 * kSize;
  Vector j = RandomVector(kRows * kSize, 2);
  for (int at = 0; at < kRows * kSize; ++at) {
    if (at / kRows % 3 == 1) j[at] = j[at - kRows] + 1e-6 * j[at];
  }
  Vector a(kSize * kSize, 0.0);
  for (int at = 0; at < kSize * kSize; ++at) {
    for (int r = 0; r < kRows; ++r)
      a[at] += j[at / kSize * kRows + r] * j[at % kSize * kRows + r] / kRows;
  }
  const auto multiply = [&](const Vector& x) {
    Vector product(kSize);
    for (int i = 0; i < kSize; ++i) {
      AccurateSum sum;
      for (int k = 0; k < kSize; ++k) sum.AddProduct(a[i * kSize + k], x[k]);
      product[i] = sum.value();
    }
    return product;
  };
  const Vector rhs = multiply(RandomVector(kSize, 3));
  Vector x(kSize);
  ASSERT_TRUE(Create()
                  ->FactorAndSolve({a.data(), kSize, kSize}, hints_, rhs.data(),
                                   x.data())
                  .ok());
  constexpr double kLeastNorm = 2.0;  // That of one such pair.
  EXPECT_LE(BackwardError(multiply(x), x, rhs), kLeastNorm * kBackwardError);
}

TEST_P(DenseCholeskyTest, IsIndifferentToScaling) {
  constexpr int kSize = 200;
  // Entries near 1e30, near 1e-30, and both in one matrix.
  for (const int pattern : {0, 1, 2}) {
    SCOPED_TRACE(pattern);
    System system(kSize, 1e6);
    for (int i = 0; i < kSize; ++i) {
      system.ScaleRowAndColumn(i, pattern == 0   ? 50
                                  : pattern == 1 ? -50
                                                 : i * 37 % 101 - 50);
    }
    ExpectAccurateFromFirstFactor(system, Solve(system));
  }
}

TEST_P(DenseCholeskyTest, TakesRightHandSidesOfAnyMagnitude) {
  for (const double magnitude : {1e-200, 1e-60, 1e60, 1e200}) {
    SCOPED_TRACE(magnitude);
    System system(100, 1e4);
    for (double& entry : system.rhs) entry *= magnitude;
    const Result result = Solve(system);
    ExpectAccurate(system, result);
    EXPECT_TRUE(std::abs(std::log10(magnitude)) > 100 ||
                result.num_fp64_refactorizations == 0);
  }
  System system(100, 1e4);
  system.rhs.assign(100, 0.0);
  EXPECT_TRUE(Solve(system).ok());
  EXPECT_EQ(solution_, system.rhs);
}

TEST_P(DenseCholeskyTest, FailsOnMatricesThatAreIndefiniteOrNotFinite) {
  constexpr int kSize = 200;
  const auto cholesky = Create();
  const System good(kSize, 1e3);
  std::vector<System> bad;
  for (const double eigenvalue : {-1.0, -1e-4}) {
    Vector eigenvalues = GeometricSpectrum(kSize, 1e3);
    eigenvalues[kSize / 2] = eigenvalue;
    bad.emplace_back(eigenvalues);
  }
  for (const int i : {0, 77, kSize - 1}) {
    for (const double value : {kNan, kInfinity, -1.0}) {
      bad.emplace_back(good).at(i, i) = value;
      bad.emplace_back(good).at(i, i / 2) = value;
    }
    bad.emplace_back(good).at(i, i) = 0.0;
  }
  for (const System& system : bad) {
    SCOPED_TRACE(&system - bad.data());
    const Result result = Solve(*cholesky, system);
    EXPECT_EQ(result.status, Status::kNumericalFailure);
    EXPECT_NE(result.message.find("not positive definite"), std::string::npos);
    EXPECT_EQ(cholesky->Factorize(system.matrix(), hints_).status,
              Status::kNumericalFailure);
    EXPECT_EQ(cholesky->Solve(system.rhs.data(), solution_.data()).status,
              Status::kFatalError);
  }
  ExpectAccurateFromFirstFactor(good, Solve(*cholesky, good));
}

TEST_P(DenseCholeskyTest, FailsOnARightHandSideThatIsNotFinite) {
  const auto cholesky = Create();
  const System good(200, 1e3);
  double all_ones = 0.0;  // The NaN that the GPU's solve uses as a marker.
  std::memset(&all_ones, 0xFF, sizeof(all_ones));
  for (const double value : {kNan, all_ones, kInfinity}) {
    System system = good;
    system.rhs[5] = value;
    EXPECT_EQ(Solve(*cholesky, system).status, Status::kNumericalFailure);
    // The factor outlives it.
    ASSERT_TRUE(cholesky->Factorize(good.matrix(), hints_).ok());
    EXPECT_EQ(cholesky->Solve(system.rhs.data(), solution_.data()).status,
              Status::kNumericalFailure);
    EXPECT_TRUE(cholesky->Solve(good.rhs.data(), solution_.data()).ok());
    EXPECT_LE(good.BackwardError(solution_), kBackwardError);
  }
}

TEST_P(DenseCholeskyTest, SolvesManyTimesWithOneFactorAndInPlace) {
  for (const double condition : {1e4, 1e13}) {
    const auto cholesky = Create();
    System system(150, condition);
    ASSERT_TRUE(cholesky->Factorize(system.matrix(), hints_).ok());
    int num_refactorizations = 0;
    for (const unsigned seed : {1, 2, 3}) {
      solution_ = system.rhs = RandomVector(150, seed);
      const Result result = cholesky->Solve(solution_.data(), solution_.data());
      EXPECT_TRUE(result.ok()) << result.message;
      EXPECT_LE(system.BackwardError(solution_), kBackwardError);
      num_refactorizations += result.num_fp64_refactorizations;
    }
    EXPECT_EQ(num_refactorizations,
              GetParam().is_mixed() && condition > 1e6 ? 1 : 0);
  }
}

TEST_P(DenseCholeskyTest, RepeatsItsBitsForAnyThreadCount) {
  const System system(900, 1e5);
  ExpectAccurateFromFirstFactor(system, Solve(system));
  const Vector first = solution_;
  for (const int num_threads : {1, 3, 16}) {
    options_.num_threads = num_threads;
    const auto cholesky = Create();
    for (int run = 0; run < 2; ++run) {
      ASSERT_TRUE(Solve(*cholesky, system).ok());
      EXPECT_EQ(solution_, first) << num_threads << " threads";
    }
  }
}

TEST_P(DenseCholeskyTest, GivesLevenbergMarquardtItsDecreaseAtAnyRadius) {
  const auto cholesky = Create();
  for (const double radius : {1e4, 1e6, 1e8, 1e10, 1e12}) {
    SCOPED_TRACE(radius);
    const System system(GaugeSpectrum(300, radius));
    hints_ = {DenseCholesky::StoppingRule::kModelGain, radius};
    const Result result = Solve(*cholesky, system);
    ASSERT_TRUE(result.ok()) << result.message;
    EXPECT_EQ(result.num_fp64_refactorizations, 0);
    EXPECT_LE(result.num_refinement_iterations, 3);
    const double best = system.Model(RandomVector(300, 1));
    EXPECT_NEAR(system.Model(solution_) / best, 1.0, 1e-8);
  }
}

TEST_P(DenseCholeskyTest, RefusesInvalidCalls) {
  const auto cholesky = Create();
  const double one = 1.0;
  double x = 0.0;
  const auto expect_refused = [](const Result& result, const char* cause) {
    EXPECT_EQ(result.status, Status::kFatalError);
    EXPECT_NE(result.message.find(cause), std::string::npos) << result.message;
  };
  expect_refused(cholesky->Solve(&one, &x), "Factorize");
  expect_refused(cholesky->Factorize({&one, -1, 1}, {}), "negative");
  expect_refused(cholesky->Factorize({&one, 2, 1}, {}), "leading dimension");
  expect_refused(cholesky->Factorize({nullptr, 1, 1}, {}), "null");
  expect_refused(cholesky->Factorize({&one, 1LL << 40, 1LL << 40}, {}), "rows");
  hints_.radius = kNan;
  expect_refused(cholesky->Factorize({&one, 1, 1}, hints_), "radius");
  expect_refused(cholesky->FactorAndSolve({&one, 1, 1}, {}, &one, nullptr),
                 "null");
  EXPECT_TRUE(cholesky->FactorAndSolve({}, {}, nullptr, nullptr).ok());
}

INSTANTIATE_TEST_SUITE_P(Fp64, DenseCholeskyTest, testing::ValuesIn(kFp64Paths),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Mixed, DenseCholeskyTest,
                         testing::ValuesIn(kMixedPaths),
                         testing::PrintToStringParamName());

using MixedPrecisionTest = DenseCholeskyTest;

TEST_P(MixedPrecisionTest, GivesTheLowPrecisionSolveOnRequest) {
  options_.refine_mixed_precision_solves = false;
  const System system(300, 1e3);
  const Result result = Solve(system);
  EXPECT_TRUE(result.ok());
  EXPECT_EQ(result.num_refinement_iterations, 0);
  EXPECT_EQ(result.num_fp64_refactorizations, 0);
  EXPECT_GT(system.BackwardError(solution_), 1e-10);
  EXPECT_LT(system.BackwardError(solution_), 1e-6);
}

TEST_P(MixedPrecisionTest, HandsOverToFp64AtTheCallersLimit) {
  const System system(300, 1e5);
  const int needed = Solve(system).num_refinement_iterations;
  ASSERT_GE(needed, 2);
  for (const int limit : {needed - 1, needed}) {
    options_.max_num_refinement_iterations = limit;
    const Result result = Solve(system);
    ExpectAccurate(system, result);
    EXPECT_EQ(result.num_refinement_iterations, limit);
    EXPECT_EQ(result.num_fp64_refactorizations, limit < needed ? 1 : 0);
  }
}

TEST_P(MixedPrecisionTest, ReachesFullAccuracyWithAFreeGauge) {
  const System system(GaugeSpectrum(300, 1e8));
  ExpectAccurateFromFirstFactor(system, Solve(system));
}

INSTANTIATE_TEST_SUITE_P(Mixed, MixedPrecisionTest,
                         testing::ValuesIn(kMixedPaths),
                         testing::PrintToStringParamName());

TEST(DenseCholeskyCreateTest, SaysWhyItCannot) {
  const auto why_not = [](const DenseCholesky::Options& options) {
    std::string error;
    EXPECT_EQ(DenseCholesky::Create(options, &error), nullptr);
    return error;
  };
  DenseCholesky::Options options;
  options.num_threads = 0;
  EXPECT_NE(why_not(options).find("num_threads"), std::string::npos);
  options = {};
  options.max_num_refinement_iterations = -1;
  EXPECT_NE(why_not(options).find("negative"), std::string::npos);
  options = {};
  options.dense_linear_algebra_library_type = ceres::CUDA;
  options.device = 1000;
  EXPECT_FALSE(why_not(options).empty());
}

}  // namespace
}  // namespace ceres_gpu::test
