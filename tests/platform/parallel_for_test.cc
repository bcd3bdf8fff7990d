#include "platform/parallel_for.h"

#include <atomic>
#include <stdexcept>
#include <vector>

#include "gtest/gtest.h"

namespace ceres_gpu::internal {
namespace {

TEST(ParallelFor, RunsEachTaskOnceAndNeverSharesAThreadNumber) {
  for (const int num_threads : {1, 2, 7}) {
    std::vector<int> visits(1000);
    std::vector<std::atomic<int>> users(num_threads);
    ParallelFor(num_threads, 1000, [&](std::int64_t task, int thread) {
      EXPECT_EQ(users.at(thread)++, 0);
      ++visits[task];
      --users[thread];
    });
    EXPECT_EQ(visits, std::vector<int>(1000, 1));
  }
}

TEST(ParallelFor, LoopsNest) {
  std::atomic<std::int64_t> sum = 0;
  ParallelFor(4, 20, [&](std::int64_t, int) {
    ParallelForRanges(4, 103, 10, [&](std::int64_t begin, std::int64_t end) {
      sum += end - begin;
    });
  });
  EXPECT_EQ(sum, 20 * 103);
}

TEST(ParallelFor, ExceptionReachesTheCaller) {
  const auto fail = [](std::int64_t task, int) {
    if (task == 50) throw std::runtime_error("task 50");
  };
  EXPECT_THROW(ParallelFor(4, 100, fail), std::runtime_error);
}

}  // namespace
}  // namespace ceres_gpu::internal
