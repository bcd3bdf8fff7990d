// What tests need from the machine, and how they skip without it.

#ifndef CERES_GPU_TESTS_SUPPORT_TEST_SUPPORT_H_
#define CERES_GPU_TESTS_SUPPORT_TEST_SUPPORT_H_

#include <string>

#include "gtest/gtest.h"

namespace ceres_gpu::test {

// Why there is no usable GPU; empty if there is one.
const std::string& WhyNoGpu();

// The path of a public data file, such as "data/nist/Rat43.dat", below the
// folder that the environment or CMake variable CERES_GPU_TEST_DATA names.
std::string DataPath(const std::string& relative_path);
bool HasData(const std::string& relative_path);

}  // namespace ceres_gpu::test

#define SKIP_WITHOUT_GPU()                    \
  if (!::ceres_gpu::test::WhyNoGpu().empty()) \
  GTEST_SKIP() << "Needs a GPU: " << ::ceres_gpu::test::WhyNoGpu()

#define SKIP_WITHOUT_DATA(relative_path)          \
  if (!::ceres_gpu::test::HasData(relative_path)) \
  GTEST_SKIP() << "Needs the data file "          \
               << ::ceres_gpu::test::DataPath(relative_path)

#endif  // CERES_GPU_TESTS_SUPPORT_TEST_SUPPORT_H_
