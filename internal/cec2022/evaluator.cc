// Evaluator: checks each batch, and sends it to the CPU or to a GPU.

#include <mutex>
#include <stdexcept>
#include <vector>

#include "cec2022/cpu_evaluation.h"
#include "cec2022/gpu_evaluation.h"
#include "cec2022/plan.h"
#include "cec2022/report_errors.h"
#include "ceres_gpu/cec2022.h"
#include "platform/device_error.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::cec2022 {
namespace {

// The least that a trip to the GPU and back takes.
constexpr double kGpuRoundTripNanoseconds = 25e3;

template <typename T>
class RoutingEvaluator final : public Evaluator<T> {
 public:
  RoutingEvaluator(const Instance& instance, const EvaluatorOptions& options)
      : plan_(instance), options_(options) {
    if (options.num_threads < 0) {
      throw std::invalid_argument("num_threads is negative.");
    }
    if (options.num_threads == 0) {
      options_.num_threads = internal::HardwareThreads();
    }
    const bool names_device = options.device != kDefaultDevice;
    if (options.processor == Processor::kCuda ||
        (options.processor == Processor::kAuto && names_device)) {
      home_ = Gpu(options.device);
    }
  }

  bool Evaluate(const T* points, std::int64_t num_points, T* values,
                std::string* error, CUstream_st* stream) const override {
    return ReportErrors(error, [&] {
      if (num_points == 0) return;
      if (num_points < 0) {
        throw std::invalid_argument("The number of points is negative.");
      }
      if (points == nullptr || values == nullptr) {
        throw std::invalid_argument("The points or the values are null.");
      }
      const Batch<T> batch = {points, Locate(points), num_points,
                              values, Locate(values), stream};
      if (GpuEvaluation<T>* gpu = Route(batch)) {
        gpu->Evaluate(batch, options_.num_threads);
      } else {
        EvaluateOnCpu(CpuKernels().front(), plan_, points, num_points, values,
                      options_.num_threads);
      }
    });
  }

 private:
  // Null stands for the CPU.
  GpuEvaluation<T>* Route(const Batch<T>& batch) const {
    const Location in = batch.points_location;
    const Location out = batch.values_location;
    if (in.kind == Location::kDevice || out.kind == Location::kDevice) {
      if (options_.processor == Processor::kCpu) {
        throw std::invalid_argument(
            "Processor::kCpu cannot read device memory.");
      }
      if (in.kind == out.kind && in.device != out.device) {
        throw std::invalid_argument(
            "The points and the values are on different GPUs.");
      }
      const std::lock_guard lock(mutex_);
      return Gpu(in.kind == Location::kDevice ? in.device : out.device);
    }
    if (options_.processor == Processor::kCpu) return nullptr;
    // Work in the stream may still be writing any other kind of memory.
    if (options_.processor == Processor::kAuto &&
        in.kind == Location::kPageable && out.kind == Location::kPageable &&
        static_cast<double>(batch.num_points) *
                CpuNanosecondsPerPoint<T>(plan_.layout) <
            kGpuRoundTripNanoseconds) {
      return nullptr;
    }
    return Home();
  }

  // The GPU for host memory, or null if the machine has none to use.
  GpuEvaluation<T>* Home() const {
    const std::lock_guard lock(mutex_);
    if (home_ != nullptr || has_no_gpu_) return home_;
    try {
      home_ = Gpu(options_.device);
    } catch (const internal::DeviceError& failure) {
      if (failure.kind() != internal::DeviceError::Kind::kUnavailable) throw;
      has_no_gpu_ = true;
    }
    return home_;
  }

  // Uploads the plan at a device's first use. The caller holds the mutex.
  GpuEvaluation<T>* Gpu(int device) const {
    for (const auto& gpu : gpus_) {
      if (gpu->device() == device) return gpu.get();
    }
    return gpus_.emplace_back(GpuEvaluation<T>::Create(plan_, device)).get();
  }

  Plan<T> plan_;
  EvaluatorOptions options_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<GpuEvaluation<T>>> gpus_;
  mutable GpuEvaluation<T>* home_ = nullptr;
  mutable bool has_no_gpu_ = false;
};

}  // namespace

template <typename T>
std::unique_ptr<Evaluator<T>> Evaluator<T>::Create(
    const Instance& instance, const EvaluatorOptions& options,
    std::string* error) {
  std::unique_ptr<Evaluator> evaluator;
  ReportErrors(error, [&] {
    evaluator = std::make_unique<RoutingEvaluator<T>>(instance, options);
  });
  return evaluator;
}

template class Evaluator<float>;
template class Evaluator<double>;

}  // namespace ceres_gpu::cec2022
