// An instance in gpu-benchmarks' files, for as long as the object lives.

#ifndef CERES_GPU_TESTS_CEC2022_BINARY_FILES_H_
#define CERES_GPU_TESTS_CEC2022_BINARY_FILES_H_

#include <string>
#include <vector>

#include "ceres_gpu/cec2022_instance.h"
#include "support/temporary_directory.h"

namespace ceres_gpu::cec2022 {

template <typename T, typename From>
std::string RawBytes(const std::vector<From>& numbers) {
  const std::vector<T> converted(numbers.begin(), numbers.end());
  return {reinterpret_cast<const char*>(converted.data()),
          converted.size() * sizeof(T)};
}

template <typename T>
struct BinaryFiles : test::TemporaryDirectory, DataFiles {
  explicit BinaryFiles(const Instance& instance)
      : DataFiles{Write("matrix.bin", RawBytes<T>(instance.matrices)),
                  Write("shift.bin", RawBytes<T>(instance.shifts)),
                  Write("shuffle.bin", RawBytes<int>(instance.shuffle))} {}
};

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_TESTS_CEC2022_BINARY_FILES_H_
