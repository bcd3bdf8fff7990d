// The flags that several commands of cec2022 share. Bad values throw.

#ifndef CERES_GPU_EXAMPLES_CEC2022_SUITE_FLAGS_H_
#define CERES_GPU_EXAMPLES_CEC2022_SUITE_FLAGS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ceres_gpu/cec2022.h"
#include "common/machine_flags.h"
#include "gflags/gflags_declare.h"

DECLARE_int32(dimension);
DECLARE_uint64(seed);

namespace ceres_gpu::examples {

// --function. "all" leaves out, and says so, the hybrids that do not exist in
// the dimension.
std::vector<int> FunctionsFromFlags();

// The names are empty for seeded data.
cec2022::DataFiles DataFilesFromFlags(int function);
cec2022::Instance InstanceFromFlags(int function);
cec2022::Instance SeededInstance(int function, int dimension);

// Whether the flags name gpu-benchmarks' files.
bool UsesBinaryFiles();

// Whether --precision is float.
bool UsesFloat();

cec2022::Processor ProcessorFromFlags();

// Uniform in the box, from --seed.
std::vector<double> RandomPoints(std::int64_t count);

// Throws `error` unless the library call that may have set it succeeded.
void Require(bool succeeded, const std::string& error);

// Throws, naming the flag, if `value` is less than `least`.
void RequireAtLeast(const char* flag, std::int64_t value, std::int64_t least);

template <typename T>
std::unique_ptr<cec2022::Evaluator<T>> EvaluatorFromFlags(
    int function, cec2022::Processor processor) {
  std::string error;
  auto evaluator = cec2022::Evaluator<T>::Create(
      InstanceFromFlags(function),
      {processor, DeviceFromFlags(), ThreadsFromFlags()}, &error);
  Require(evaluator != nullptr, error);
  return evaluator;
}

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_CEC2022_SUITE_FLAGS_H_
