// Evaluation from and to each kind of CUDA memory, in streams and from threads.
// nvcc compiles this, as it does the programs that use the compatibility
// header.

#include <cuda_benchmark_suite.cuh>
#include <thread>

#include "cec2022/binary_files.h"
#include "cec2022/oracle.h"
#include "gtest/gtest.h"
#include "platform/cuda_handles.h"
#include "support/test_support.h"

namespace ceres_gpu::cec2022 {
namespace {

using internal::Check;

enum class Kind { kPageable, kPinned, kManaged, kDevice };

template <typename T>
class Array {
 public:
  Array(Kind kind, const std::vector<T>& contents) : pageable_(contents) {
    if (kind == Kind::kPageable) return;
    void* memory = nullptr;
    Check(kind == Kind::kPinned    ? cudaMallocHost(&memory, bytes())
          : kind == Kind::kManaged ? cudaMallocManaged(&memory, bytes())
                                   : cudaMalloc(&memory, bytes()),
          "allocation");
    memory_.reset(memory, kind == Kind::kPinned ? cudaFreeHost : cudaFree);
    Check(cudaMemcpy(memory, contents.data(), bytes(), cudaMemcpyDefault),
          "copy");
    Check(cudaStreamSynchronize(nullptr), "copy");
  }

  T* data() {
    return memory_ ? static_cast<T*>(memory_.get()) : pageable_.data();
  }
  std::size_t bytes() const { return pageable_.size() * sizeof(T); }
  const std::vector<T>& Read() {
    if (memory_) {
      Check(cudaMemcpy(pageable_.data(), data(), bytes(), cudaMemcpyDefault),
            "copy");
    }
    return pageable_;
  }

 private:
  std::vector<T> pageable_;
  std::shared_ptr<void> memory_;
};

template <typename T>
void ExpectClose(const std::vector<T>& values,
                 const std::vector<double>& expected) {
  const double tolerance = sizeof(T) == sizeof(float) ? 1e-4 : 1e-12;
  for (std::size_t p = 0; p < values.size(); ++p) {
    const double value = expected[p % expected.size()];
    ASSERT_NEAR(values[p], value, tolerance * value) << "point " << p;
  }
}

// The fused kernel, and the pipeline with each of its products.
class Cec2022DeviceMemory : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { SKIP_WITHOUT_GPU(); }

  static constexpr int kCount = 101;
  const Instance instance_ = TestInstance(12, GetParam());
  const std::vector<double> points_ = RandomPoints(GetParam(), kCount);
  const std::vector<double> expected_ = OracleValues(instance_, points_);
  const std::vector<double> blank_ = std::vector<double>(kCount, NAN);
  std::string error_;
  const std::unique_ptr<Evaluator<double>> evaluator_ =
      Evaluator<double>::Create(instance_, {Processor::kCuda}, &error_);
};

TEST_P(Cec2022DeviceMemory, EveryPairOfKindsWorks) {
  const auto kinds = {Kind::kDevice, Kind::kPageable, Kind::kPinned,
                      Kind::kManaged};
  for (const Kind in : kinds) {
    for (const Kind out : kinds) {
      Array<double> points(in, points_);
      Array<double> values(out, blank_);
      ASSERT_TRUE(
          evaluator_->Evaluate(points.data(), kCount, values.data(), &error_))
          << error_;
      if (out != Kind::kDevice) {
        EXPECT_FALSE(std::isnan(values.data()[kCount - 1])) << "not yet there";
      }
      ExpectClose(values.Read(), expected_);
      EXPECT_EQ(points.Read(), points_);
    }
  }
}

TEST_P(Cec2022DeviceMemory, ThreadsShareAnEvaluatorInTheirOwnStreams) {
  std::vector<std::thread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([this, t] {
      const internal::Stream stream = internal::CreateStream();
      const std::vector<double> own(points_.begin() + t * GetParam(),
                                    points_.end());
      const int count = kCount - t;
      Array<double> source(Kind::kPinned, own);
      Array<double> points(Kind::kDevice, std::vector<double>(own.size()));
      Array<double> values(t < 3 ? Kind::kDevice : Kind::kPageable,
                           std::vector<double>(count));
      // The points are only there for work that is ordered in the stream.
      for (int repeat = 0; repeat < 20; ++repeat) {
        cudaMemsetAsync(points.data(), 0, points.bytes(), stream.get());
        cudaMemcpyAsync(points.data(), source.data(), points.bytes(),
                        cudaMemcpyDefault, stream.get());
        EXPECT_TRUE(evaluator_->Evaluate(points.data(), count, values.data(),
                                         nullptr, stream.get()));
      }
      EXPECT_EQ(cudaStreamSynchronize(stream.get()), cudaSuccess);
      ExpectClose(values.Read(), {expected_.begin() + t, expected_.end()});
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_P(Cec2022DeviceMemory, LargePopulationsGoInRounds) {
  // More than one round of host memory or of scratch memory.
  const int repeats = GetParam() < 100 ? 3000 : 210'000 / GetParam();
  std::vector<double> points;
  for (int i = 0; i < repeats; ++i) {
    points.insert(points.end(), points_.begin(), points_.end());
  }
  std::vector<double> values(repeats * kCount);
  ASSERT_TRUE(evaluator_->Evaluate(points.data(), values.size(), values.data(),
                                   &error_))
      << error_;
  ExpectClose(values, expected_);
}

TEST_P(Cec2022DeviceMemory, PointsNeedNoSpecialAlignment) {
  Array<double> aligned(Kind::kDevice, points_);
  std::vector<double> padded = points_;
  padded.insert(padded.begin(), NAN);
  Array<double> unaligned(Kind::kDevice, padded);
  for (const double* points :
       {aligned.data(), unaligned.data() + 1, aligned.data()}) {
    std::vector<double> values = blank_;
    ASSERT_TRUE(evaluator_->Evaluate(points, kCount, values.data(), &error_))
        << error_;
    ExpectClose(values, expected_);
  }
}

TEST_P(Cec2022DeviceMemory, TheCpuRefusesIt) {
  Array<double> points(Kind::kDevice, points_);
  std::vector<double> values(kCount);
  EXPECT_FALSE(Evaluator<double>::Create(instance_, {Processor::kCpu}, &error_)
                   ->Evaluate(points.data(), kCount, values.data(), &error_));
  EXPECT_NE(error_.find("device memory"), std::string::npos) << error_;
}

TEST_P(Cec2022DeviceMemory, CompatibleCallsLeaveEarlierArraysAlone) {
  const BinaryFiles<float> files(instance_);
  const std::unique_ptr<Benchmark<float>> benchmark(
      createBenchmark<float>(GetParam(), kCount, F_COMPOSITION4, nullptr,
                             files.shift.c_str(), files.matrix.c_str()));
  const std::vector<float> original(points_.begin(), points_.end());
  Array<float> points(Kind::kDevice, original);
  Array<float> values(Kind::kDevice, std::vector<float>(kCount));
  benchmark->compute(points.data(), values.data());
  std::vector<float> zeros(original.size());
  std::vector<float> host_values(kCount);
  benchmark->compute(zeros.data(), host_values.data());
  EXPECT_EQ(points.Read(), original);
  ExpectClose(values.Read(), expected_);
  ExpectClose(host_values,
              OracleValues(instance_, std::vector<double>(GetParam())));
}

INSTANTIATE_TEST_SUITE_P(Dimension, Cec2022DeviceMemory,
                         testing::Values(20, 100, 500),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ceres_gpu::cec2022
