// Evaluation on a GPU, from and to any kind of memory. Everything here throws
// DeviceError, and a build without CUDA has the same interface.

#ifndef CERES_GPU_INTERNAL_CEC2022_GPU_EVALUATION_H_
#define CERES_GPU_INTERNAL_CEC2022_GPU_EVALUATION_H_

#include <cstdint>
#include <memory>

#include "cec2022/plan.h"
#include "ceres_gpu/host_device.h"

namespace ceres_gpu::cec2022 {

struct Location {
  enum Kind { kPageable, kPinned, kManaged, kDevice };
  Kind kind = kPageable;
  int device = 0;  // For kDevice.
};

// Does not start CUDA.
Location Locate(const void* pointer);

template <typename T>
struct Batch {
  const T* points;
  Location points_location;
  std::int64_t num_points;
  T* values;
  Location values_location;
  CUstream_st* stream;
};

// A plan on one device. Safe for several threads.
template <typename T>
class GpuEvaluation {
 public:
  static std::unique_ptr<GpuEvaluation> Create(const Plan<T>& plan, int device);
  virtual ~GpuEvaluation() = default;

  virtual int device() const = 0;
  // As Evaluator::Evaluate. Device memory must be on device().
  virtual void Evaluate(const Batch<T>& batch, int num_threads) = 0;
};

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_GPU_EVALUATION_H_
