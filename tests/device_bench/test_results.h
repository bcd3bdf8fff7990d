// Results written by hand.

#ifndef CERES_GPU_TESTS_DEVICE_BENCH_TEST_RESULTS_H_
#define CERES_GPU_TESTS_DEVICE_BENCH_TEST_RESULTS_H_

#include <string>

#include "ceres_gpu/device_bench_results.h"
#include "gtest/gtest.h"

namespace ceres_gpu::device_bench {

// A series whose one sample has this rate.
inline Series At(const std::string& function, double rate,
                 DataType data_type = DataType::kDouble) {
  return {function, data_type, {{1024, rate, 1}}};
}

inline Series Failed(const std::string& function, const std::string& cause) {
  return {function, DataType::kDouble, {{1024, 0, 0, cause}}};
}

inline testing::AssertionResult Contains(const std::string& text,
                                         const std::string& part) {
  if (text.find(part) != std::string::npos)
    return testing::AssertionSuccess() << text;
  return testing::AssertionFailure() << "'" << part << "' is not in:\n" << text;
}

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_TESTS_DEVICE_BENCH_TEST_RESULTS_H_
