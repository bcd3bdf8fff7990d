// The 12 CEC 2022 test functions, for whole populations, on a GPU or the CPU.
// Link ceres_gpu::cec2022.
//
//   std::string error;
//   cec2022::Instance instance;
//   cec2022::MakeSeededInstance(9, 20, /*seed=*/1, &instance, &error);
//   auto evaluator = cec2022::Evaluator<double>::Create(instance, {}, &error);
//   evaluator->Evaluate(points, num_points, values, &error);

#ifndef CERES_GPU_CEC2022_H_
#define CERES_GPU_CEC2022_H_

#include <cstdint>
#include <memory>
#include <string>

#include "ceres_gpu/cec2022_instance.h"
#include "ceres_gpu/device.h"
#include "ceres_gpu/host_device.h"

namespace ceres_gpu::cec2022 {

enum class Processor {
  // The GPU, except for batches in ordinary host memory that the CPU finishes
  // sooner, and on machines that have none.
  kAuto,
  kCpu,   // Host memory only.
  kCuda,  // Create fails without a usable GPU.
};

struct EvaluatorOptions {
  Processor processor = Processor::kAuto;
  // The GPU for host memory. Device memory goes to the GPU that holds it.
  int device = kDefaultDevice;
  // Host threads that evaluate or copy; 0 takes all.
  int num_threads = 0;
};

// One instance in the arithmetic T, which is float or double. Evaluators share
// nothing, and any number of threads may use one at once.
template <typename T>
class Evaluator {
 public:
  // Copies what it needs of the instance. Returns null, with the cause in
  // `error`, on failure.
  static std::unique_ptr<Evaluator> Create(const Instance& instance,
                                           const EvaluatorOptions& options,
                                           std::string* error);

  // Waits for evaluations that are still queued.
  virtual ~Evaluator() = default;

  // values[p] = F(points + p * dimension) for p < num_points, F* included.
  //
  // Each array may be in host, managed or device memory. GPU work is ordered in
  // `stream`. If both arrays are device memory, the call only queues the work;
  // otherwise it returns when the values are there.
  virtual bool Evaluate(const T* points, std::int64_t num_points, T* values,
                        std::string* error,
                        CUstream_st* stream = nullptr) const = 0;
};

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_CEC2022_H_
