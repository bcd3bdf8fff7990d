// The values of every CPU kernel and of the GPU, against the organisers' and
// against the oracle.

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>
#include <utility>

#include "cec2022/cpu_evaluation.h"
#include "cec2022/oracle.h"
#include "ceres_gpu/cec2022.h"
#include "gtest/gtest.h"
#include "support/test_support.h"

namespace ceres_gpu::cec2022 {
namespace {

constexpr double kRelativeTolerance = 1e-12;

// The parameter is "gpu" or the name of a CPU kernel.
class Cec2022Values : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (OnGpu()) {
      SKIP_WITHOUT_GPU();
    }
  }
  bool OnGpu() const { return GetParam() == "gpu"; }

  template <typename T>
  std::vector<T> Values(const Instance& instance,
                        const std::vector<T>& points) const {
    std::vector<T> values(points.size() / instance.dimension, NAN);
    for (const CpuKernel& kernel : CpuKernels()) {
      if (kernel.name != GetParam()) continue;
      EvaluateOnCpu(kernel, Plan<T>(instance), points.data(), values.size(),
                    values.data(), /*num_threads=*/2);
      return values;
    }
    std::string error;
    const auto evaluator =
        Evaluator<T>::Create(instance, {Processor::kCuda}, &error);
    EXPECT_TRUE(evaluator && evaluator->Evaluate(points.data(), values.size(),
                                                 values.data(), &error))
        << error;
    return values;
  }

  void ExpectValues(const Instance& instance, const std::vector<double>& points,
                    const std::vector<double>& expected) const {
    const std::vector<double> values = Values(instance, points);
    for (std::size_t p = 0; p < values.size(); ++p) {
      ASSERT_NEAR(values[p], expected[p], kRelativeTolerance * expected[p])
          << "F" << instance.function << ", D = " << instance.dimension
          << ", point " << p;
    }
  }

  // Calls test(instance) for all functions, and both definitions where they
  // differ.
  template <typename Test>
  static void ForEachFunction(int dimension, const Test& test) {
    for (int function = 1; function <= kNumFunctions; ++function) {
      if (IsHybrid(function) && dimension < 10) continue;
      SCOPED_TRACE("F" + std::to_string(function) +
                   ", D = " + std::to_string(dimension));
      test(TestInstance(function, dimension));
      if ((function >= 3 && function <= 5) || function == 7) {
        test(TestInstance(function, dimension, Definition::kGpuBenchmarks));
      }
    }
  }

  std::vector<int> Dimensions(std::vector<int> all,
                              const std::vector<int>& more_on_gpu) const {
    if (OnGpu()) all.insert(all.end(), more_on_gpu.begin(), more_on_gpu.end());
    return all;
  }
};

int NumComponents(const Instance& instance) {
  return static_cast<int>(instance.shifts.size()) / instance.dimension;
}

TEST_P(Cec2022Values, EqualTheOrganisers) {
  SKIP_WITHOUT_DATA("cec2022/reference_values.csv");
  struct Rows {
    std::vector<double> points;
    std::vector<double> values;
  };
  std::map<std::pair<int, int>, Rows> table;
  std::ifstream file(test::DataPath("cec2022/reference_values.csv"));
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream fields(line);
    std::pair<int, int> key;
    fields >> key.first >> key.second;
    fields >> table[key].values.emplace_back();
    for (double x = 0; fields >> x;) table[key].points.push_back(x);
  }
  ASSERT_EQ(table.size(), 33);
  for (const auto& [key, rows] : table) {
    Instance instance;
    std::string error;
    ASSERT_TRUE(ReadOfficialInstance(key.first, key.second,
                                     test::DataPath("cec2022/input_data"),
                                     &instance, &error))
        << error;
    ExpectValues(instance, rows.points, rows.values);
    // Later tests lean on the oracle, so it faces the same rows.
    ExpectValues(instance, rows.points, OracleValues(instance, rows.points));
  }
}

TEST_P(Cec2022Values, EqualTheOracleInAnyDimension) {
  for (const int dimension :
       Dimensions({2, 3, 23, 50}, {7, 15, 28, 32, 33, 66, 90, 257, 1000})) {
    ForEachFunction(dimension, [&](const Instance& instance) {
      std::vector<double> points =
          RandomPoints(dimension, dimension > 100 ? 5 : 67);
      for (int k = 0; k < NumComponents(instance); ++k) {
        for (const double radius : {0.0, 1e-2, 3.0}) {
          const std::vector<double> near = PointsNear(instance, k, radius, 1);
          points.insert(points.end(), near.begin(), near.end());
        }
      }
      ExpectValues(instance, points, OracleValues(instance, points));
    });
  }
}

TEST_P(Cec2022Values, CompositionsHoldFarOutsideTheBox) {
  for (const int dimension : {10, 40}) {
    for (int function = 9; function <= kNumFunctions; ++function) {
      const Instance instance = TestInstance(function, dimension);
      // The weights underflow first in float, and then in double too.
      for (const double radius : {700.0, 2e4}) {
        const std::vector<double> points = PointsNear(instance, 0, radius, 3);
        const std::vector<double> expected = OracleValues(instance, points);
        ExpectValues(instance, points, expected);
        EXPECT_NEAR(Values<float>(instance, {points.begin(), points.end()})[0],
                    expected[0], 1e-4 * expected[0]);
      }
    }
  }
}

TEST_P(Cec2022Values, FloatIsExactAtTheOptimum) {
  for (const int dimension : Dimensions({20}, {40, 300})) {
    for (int function = 1; function <= kNumFunctions; ++function) {
      const Instance instance = TestInstance(function, dimension);
      const std::vector<float> values = Values<float>(
          instance, {instance.shifts.begin(), instance.shifts.end()});
      // Each of Schwefel's terms is a difference of numbers near 419.
      EXPECT_NEAR(values[0], Optimum(function), 1e-4 * dimension);
      for (const float value : values) EXPECT_TRUE(std::isfinite(value));
    }
  }
}

TEST_P(Cec2022Values, FloatErrorIsWithinFourTimesPlainFp32) {
  for (const int dimension : Dimensions({10, 20, 100}, {256, 1000})) {
    double worst_ratio = 0;
    ForEachFunction(dimension, [&](const Instance& instance) {
      const int count = dimension > 20 ? 32 : 256;
      for (const double radius : {kBound, 1.0}) {
        const std::vector<double> drawn =
            radius == kBound ? RandomPoints(dimension, count)
                             : PointsNear(instance, 0, radius, count);
        const std::vector<float> points(drawn.begin(), drawn.end());
        const std::vector<double> exact =
            OracleValues<double>(instance, {points.begin(), points.end()});
        const auto mean_error = [&](const std::vector<float>& values) {
          double sum = 0;
          for (int p = 0; p < count; ++p)
            sum += std::abs(values[p] / exact[p] - 1);
          return sum / count;
        };
        const double ratio = mean_error(Values(instance, points)) /
                             mean_error(OracleValues(instance, points));
        EXPECT_LE(ratio, 4) << "within " << radius;
        worst_ratio = std::max(worst_ratio, ratio);
      }
    });
    std::printf("D = %d: at most %.2f times plain FP32's error\n", dimension,
                worst_ratio);
  }
}

TEST_P(Cec2022Values, NanStaysWithItsPoint) {
  for (const int dimension : Dimensions({10}, {300})) {
    for (const int function : {1, 3, 8, 10, 12}) {
      const Instance instance = TestInstance(function, dimension);
      const std::vector<double> drawn = RandomPoints(dimension, 3);
      std::vector<float> points(drawn.begin(), drawn.end());
      const std::vector<float> clean = Values(instance, points);
      points[dimension + 1] = NAN;
      const std::vector<float> values = Values(instance, points);
      EXPECT_TRUE(std::isnan(values[1])) << "F" << function;
      EXPECT_FLOAT_EQ(values[0], clean[0]) << "F" << function;
      EXPECT_FLOAT_EQ(values[2], clean[2]) << "F" << function;
    }
  }
}

std::vector<std::string> Processors() {
  std::vector<std::string> names = {"gpu"};
  for (const CpuKernel& kernel : CpuKernels()) names.emplace_back(kernel.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(On, Cec2022Values, testing::ValuesIn(Processors()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace ceres_gpu::cec2022
