// Evaluator's contract, and the compatibility header's.

#include <cuda_benchmark_suite.cuh>
#include <thread>

#include "cec2022/binary_files.h"
#include "cec2022/oracle.h"
#include "gmock/gmock-matchers.h"
#include "gtest/gtest.h"
#include "support/test_support.h"

namespace ceres_gpu::cec2022 {
namespace {

using testing::HasSubstr;

std::string CreationError(const Instance& instance,
                          const EvaluatorOptions& options = {}) {
  std::string error;
  EXPECT_EQ(Evaluator<double>::Create(instance, options, &error), nullptr);
  return error;
}

TEST(Cec2022Evaluator, NamesWhatIsWrongWithAnInstance) {
  const Instance good = TestInstance(6, 10);
  Instance bad = good;
  bad.matrices.pop_back();
  EXPECT_THAT(CreationError(bad), HasSubstr("matrices holds 99 numbers; 100"));
  bad = good;
  bad.shifts[3] = NAN;
  EXPECT_THAT(CreationError(bad), HasSubstr("not finite"));
  bad = good;
  bad.shuffle[0] = 0;
  EXPECT_THAT(CreationError(bad), HasSubstr("not a permutation"));
  EXPECT_THAT(CreationError({}), HasSubstr("no function 0"));
}

TEST(Cec2022Evaluator, FailsWithoutTheGpuThatWasAskedFor) {
  EXPECT_NE(CreationError(TestInstance(1, 2), {Processor::kCuda, 999}), "");
  EXPECT_NE(CreationError(TestInstance(1, 2), {Processor::kAuto, 999}), "");
}

TEST(Cec2022Evaluator, ChecksItsArguments) {
  std::string error;
  const auto evaluator =
      Evaluator<float>::Create(TestInstance(1, 2), {}, &error);
  float numbers[2] = {};
  EXPECT_TRUE(evaluator->Evaluate(nullptr, 0, nullptr, &error));
  EXPECT_FALSE(evaluator->Evaluate(numbers, -1, numbers, nullptr));
  EXPECT_FALSE(evaluator->Evaluate(nullptr, 1, numbers, &error));
  EXPECT_THAT(error, HasSubstr("null"));
}

TEST(Cec2022Evaluator, CpuValuesDependOnNeitherBatchNorThreads) {
  constexpr int kDimension = 10;
  constexpr int kCount = 700;
  const std::vector<double> points = RandomPoints(kDimension, kCount);
  std::vector<std::thread> threads;
  for (int function = 1; function <= kNumFunctions; ++function) {
    threads.emplace_back([&points, function] {
      const auto evaluator = Evaluator<double>::Create(
          TestInstance(function, kDimension), {Processor::kCpu}, nullptr);
      std::vector<double> together(kCount);
      std::vector<double> apart(kCount);
      std::thread other([&] {
        evaluator->Evaluate(points.data(), kCount, together.data(), nullptr);
      });
      for (int p = 0; p < kCount; ++p) {
        EXPECT_TRUE(evaluator->Evaluate(&points[p * kDimension], 1, &apart[p],
                                        nullptr));
      }
      other.join();
      EXPECT_EQ(together, apart) << "F" << function;
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(Cec2022Compatibility, AllBenchmarksLiveAtOnceAndPrintNothing) {
  constexpr int kDimension = 20;
  constexpr int kCount = 500;
  const std::vector<double> points = RandomPoints(kDimension, kCount);
  testing::internal::CaptureStdout();
  std::vector<Instance> instances;
  std::vector<std::unique_ptr<Benchmark<double>>> benchmarks;
  for (int id = F_ZAKHAROV; id <= F_COMPOSITION4; ++id) {
    instances.push_back(
        TestInstance(id, kDimension, Definition::kGpuBenchmarks));
    BinaryFiles<double> files(instances.back());
    benchmarks.emplace_back(
        createBenchmark<double>(kDimension, kCount, id, files.shuffle.data(),
                                files.shift.data(), files.matrix.data()));
  }
  std::vector<std::vector<double>> values;
  for (const auto& benchmark : benchmarks) {
    benchmark->compute(points.data(), values.emplace_back(kCount).data());
  }
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  for (int f = 0; f < kNumFunctions; ++f) {
    const std::vector<double> expected = OracleValues(instances[f], points);
    for (int p = 0; p < kCount; ++p) {
      ASSERT_NEAR(values[f][p], expected[p], 1e-12 * expected[p])
          << "F" << f + 1;
    }
  }
}

TEST(Cec2022Compatibility, HasAClassForEachFunction) {
  const float x[10] = {2, 1};
  float f = 0;
  Zakharov<float>(2, 1).compute(x, &f);
  EXPECT_EQ(f, 300 + 5 + 4 + 16);
  const Instance instance = TestInstance(F_COMPOSITION2, 10);
  const BinaryFiles<float> files(instance);
  Composition02<float>(10, 1, files.shift.c_str(), files.matrix.c_str())
      .compute(x, &f);
  EXPECT_NEAR(f, OracleValues<double>(instance, {x, x + 10})[0], 0.1);
}

TEST(Cec2022Compatibility, ReportsBadArguments) {
  EXPECT_EQ(get_optimum(F_COMPOSITION3), 2600);
  EXPECT_EQ(get_optimum(13), -1);
  EXPECT_EQ(createBenchmark<float>(10, 1, 13, "", "", ""), nullptr);
  EXPECT_THAT(
      [] {
        delete createBenchmark<float>(10, 1, 1, nullptr, "", "absent.bin");
      },
      testing::ThrowsMessage<std::runtime_error>(HasSubstr("absent.bin")));
}

}  // namespace
}  // namespace ceres_gpu::cec2022
