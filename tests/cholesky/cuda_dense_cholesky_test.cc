// What only the GPU back ends have: device arguments, streams, memory bounds,
// and the paths that large matrices take.

#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "ceres_gpu/dense_cholesky.h"
#include "cholesky/factory.h"
#include "device_system.h"
#include "gtest/gtest.h"
#include "platform/device_context.h"
#include "spd_system.h"
#include "support/test_support.h"

namespace ceres_gpu::test {
namespace {

using internal::Buffer;
using internal::DeviceContext;
using Result = DenseCholesky::Result;
using Status = DenseCholesky::Status;

constexpr double kBackwardError = 1e-15;

DenseCholesky::Options CudaOptions(bool mixed) {
  DenseCholesky::Options options;
  options.dense_linear_algebra_library_type = ceres::CUDA;
  options.use_mixed_precision_solves = mixed;
  return options;
}

Result Solve(DenseCholesky& cholesky, DeviceSystem& system) {
  return cholesky.FactorAndSolve(system.matrix(), {}, system.rhs(),
                                 system.solution());
}

class CudaDenseCholeskyTest : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    context_ = DeviceContext::Acquire(kDefaultDevice);
    current_ = std::make_unique<internal::ScopedDevice>(context_->device());
  }

  std::unique_ptr<DenseCholesky> Create(bool mixed) {
    return internal::CreateDenseCholesky(CudaOptions(mixed), context_.get());
  }

  DeviceContext::Lease context_;
  std::unique_ptr<internal::ScopedDevice> current_;
};

class CudaSizeTest : public CudaDenseCholeskyTest,
                     public testing::WithParamInterface<std::int64_t> {};

TEST_P(CudaSizeTest, IsAccurateRepeatableAndWithinItsMemory) {
  const std::int64_t size = GetParam();
  const auto matrix_bytes = static_cast<double>(8 * size * size);
  if (!context_->HasRoomFor(static_cast<std::int64_t>(2.1 * matrix_bytes)))
    GTEST_SKIP() << "Needs more device memory";
  DeviceSystem system(context_.get(), size);
  const std::int64_t system_bytes = context_->used_bytes();
  const auto memory_ratio = [&] {
    return 1 + static_cast<double>(context_->peak_bytes() - system_bytes) /
                   matrix_bytes;
  };
  system.SetSpectrum(GeometricSpectrum(size, 1e6));
  auto cholesky = Create(/*mixed=*/true);
  Result result = Solve(*cholesky, system);
  ASSERT_TRUE(result.ok()) << result.message;
  EXPECT_EQ(result.num_fp64_refactorizations, 0);
  EXPECT_LE(system.BackwardError(), kBackwardError);
  EXPECT_LE(memory_ratio(), 1.6);
  const std::vector<double> first = system.DownloadSolution();
  ASSERT_TRUE(Solve(*cholesky, system).ok());
  EXPECT_TRUE(system.DownloadSolution() == first);

  DenseCholesky::Options options = CudaOptions(/*mixed=*/true);
  options.max_num_refinement_iterations = 1;
  cholesky.reset();
  cholesky = internal::CreateDenseCholesky(options, context_.get(), size);
  result = Solve(*cholesky, system);
  ASSERT_TRUE(result.ok()) << result.message;
  EXPECT_EQ(result.num_fp64_refactorizations, 1);
  EXPECT_LE(system.BackwardError(), kBackwardError);
  EXPECT_LE(memory_ratio(), 2.1);
  EXPECT_LE(context_->peak_bytes() - system_bytes,
            internal::DenseCholeskyWorkspaceBytes(options, size));
}

// From 46,341, n^2 passes 2^31, and from 65,537 it passes 2^32.
INSTANTIATE_TEST_SUITE_P(Sizes, CudaSizeTest,
                         testing::Values(2313, 6696, 12001, 16002, 46341,
                                         65538),
                         testing::PrintToStringParamName());

// The matrix arrives late, on the caller's stream.
TEST_F(CudaDenseCholeskyTest, FollowsTheCallersStreamAndLeavesTheMatrix) {
  constexpr std::int64_t kSize = 500;
  DeviceSystem system(context_.get(), kSize);
  DenseCholesky::Matrix matrix = system.matrix();
  Buffer<double> late(*context_, kSize * matrix.leading_dimension);
  matrix.values = late.data();
  const internal::Stream own_stream = internal::CreateStream();
  for (cudaStream_t stream : {own_stream.get(), cudaStream_t{nullptr}}) {
    for (const auto create :
         {CUDADenseCholesky::Create, CUDADenseCholeskyMixedPrecision::Create}) {
      system.SetSpectrum(GeometricSpectrum(kSize, 1e4));
      cudaMemsetAsync(late.data(), 0xFF, late.bytes(), context_->stream());
      context_->Synchronize();
      DenseCholesky::Options options;
      options.stream = stream;
      const auto cholesky = create(options, nullptr);
      const auto pause = [](void*) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      };
      cudaLaunchHostFunc(stream, pause, nullptr);
      cudaMemcpyAsync(late.data(), system.matrix().values, late.bytes(),
                      cudaMemcpyDeviceToDevice, stream);
      const Result result =
          cholesky->FactorAndSolve(matrix, {}, system.rhs(), system.solution());
      ASSERT_TRUE(result.ok()) << result.message;
      EXPECT_EQ(result.num_fp64_refactorizations, 0);
      EXPECT_EQ(result.precision == "FP64",
                create == CUDADenseCholesky::Create);
      EXPECT_LE(system.BackwardError(), kBackwardError);
      std::vector<double> before(late.size());
      std::vector<double> after(late.size());
      cudaMemcpy(before.data(), system.matrix().values, late.bytes(),
                 cudaMemcpyDeviceToHost);
      cudaMemcpy(after.data(), late.data(), late.bytes(),
                 cudaMemcpyDeviceToHost);
      for (std::int64_t at = 0; at < late.size(); ++at) {
        ASSERT_TRUE(at % matrix.leading_dimension >= kSize ||
                    before[at] == after[at]);
      }
    }
  }
}

TEST_F(CudaDenseCholeskyTest, GivesTheSameBitsFromHostMemory) {
  constexpr std::int64_t kSize = 2200;  // Over one piece of the upload down.
  DeviceSystem system(context_.get(), kSize);
  system.SetSpectrum(GeometricSpectrum(kSize, 1e4));
  const auto cholesky = Create(/*mixed=*/true);
  ASSERT_TRUE(Solve(*cholesky, system).ok());
  DenseCholesky::Matrix matrix = system.matrix();
  std::vector<double> values(kSize * matrix.leading_dimension);
  cudaMemcpy(values.data(), matrix.values, values.size() * sizeof(double),
             cudaMemcpyDeviceToHost);
  matrix.values = values.data();
  std::vector<double> solution(kSize);
  ASSERT_TRUE(
      cholesky->FactorAndSolve(matrix, {}, system.rhs(), solution.data()).ok());
  EXPECT_TRUE(solution == system.DownloadSolution());
}

// Blocks that wait for each other must finish whatever else fills the device.
TEST_F(CudaDenseCholeskyTest, SolvesFromSeveralThreadsAtOnce) {
  constexpr std::int64_t kSize = 3000;
  std::vector<std::thread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([thread] {
      const auto context = DeviceContext::Acquire(kDefaultDevice);
      const internal::ScopedDevice current(context->device());
      DeviceSystem system(context.get(), kSize);
      system.SetSpectrum(GeometricSpectrum(kSize, 1e5));
      const auto cholesky = internal::CreateDenseCholesky(
          CudaOptions(thread % 2 == 0), context.get());
      ASSERT_TRUE(Solve(*cholesky, system).ok());
      EXPECT_LE(system.BackwardError(), kBackwardError);
      const std::vector<double> first = system.DownloadSolution();
      for (int run = 0; run < 50; ++run) {
        ASSERT_TRUE(Solve(*cholesky, system).ok());
        ASSERT_TRUE(system.DownloadSolution() == first);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_F(CudaDenseCholeskyTest, ReportsEachFailedAllocationAndRecovers) {
  constexpr std::int64_t kSize = 300;
  DeviceSystem system(context_.get(), kSize);
  system.SetSpectrum(GeometricSpectrum(kSize, 1e13));
  const std::int64_t system_bytes = context_->used_bytes();
  for (int allocation = 0;; ++allocation) {
    ASSERT_EQ(context_->used_bytes(), system_bytes);
    const auto cholesky = Create(/*mixed=*/true);
    DeviceContext::FailAllocationAfter(allocation);
    const Result result = Solve(*cholesky, system);
    if (DeviceContext::FailAllocationAfter(-1) >= 0) {
      EXPECT_TRUE(result.ok());
      EXPECT_GT(allocation, 2);
      break;
    }
    EXPECT_EQ(result.status, Status::kOutOfMemory);
    EXPECT_TRUE(Solve(*cholesky, system).ok());
    EXPECT_LE(system.BackwardError(), kBackwardError);
  }
}

TEST_F(CudaDenseCholeskyTest, HostBackEndsRefuseDeviceMemory) {
  DeviceSystem system(context_.get(), 10);
  EXPECT_EQ(Solve(*DenseCholesky::Create({}), system).status,
            Status::kFatalError);
}

}  // namespace
}  // namespace ceres_gpu::test
