#include "cec2022/gpu_evaluation.h"

#include <link.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "cec2022/batch_uploader.h"
#include "cec2022/gpu_kernels.h"
#include "platform/device_context.h"

namespace ceres_gpu::cec2022 {
namespace {

using internal::Check;
using internal::DeviceContext;

// A process without the driver has only pageable memory. This is asked at every
// evaluation, so the libraries are searched only when one has been added.
bool IsDriverLoaded() {
  static std::atomic<bool> is_loaded = false;
  static std::atomic<std::uint64_t> num_searched = 0;
  if (is_loaded) return true;
  std::uint64_t num_added = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* count) -> int {
        *static_cast<std::uint64_t*>(count) = library->dlpi_adds;
        if (std::strstr(library->dlpi_name, "/libcuda.so")) is_loaded = true;
        return is_loaded || library->dlpi_adds == num_searched;
      },
      &num_added);
  num_searched = num_added;
  return is_loaded;
}

// Host memory is evaluated in rounds of at most this many bytes of points.
constexpr std::int64_t kMaxRoundBytes = 256 << 20;

// Kernels write a round's values straight into host memory, which saves a copy
// and its wait.
struct PinnedValues {
  static constexpr std::int64_t kBytes = 2 << 20;
  internal::PinnedBytes bytes = internal::AllocatePinned(kBytes);
};

template <typename T>
class CudaEvaluation final : public GpuEvaluation<T> {
 public:
  CudaEvaluation(const Plan<T>& plan, int device)
      : dimension_(plan.layout.dimension),
        context_(DeviceContext::Acquire(device)) {
    const internal::ScopedDevice current(context_->device());
    kernels_ = CreateFusedKernel(plan, context_.get());
    if (!kernels_) kernels_ = CreateGemmPipeline(plan, context_.get());
  }

  ~CudaEvaluation() override {
    try {
      // Kernels in the callers' streams may still read the plan.
      const internal::ScopedDevice current(device());
      Check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    } catch (const internal::DeviceError&) {
      // Nothing runs on a device that has faulted or shut down.
    }
  }

  int device() const override { return context_->device(); }

  void Evaluate(const Batch<T>& batch, int num_threads) override {
    const internal::ScopedDevice current(device());
    if (IsHost(batch.points_location) || IsHost(batch.values_location)) {
      return EvaluateStaged(batch, num_threads);
    }
    kernels_->Launch(batch.points, batch.num_points, batch.values,
                     batch.stream);
    if (batch.points_location.kind == Location::kManaged ||
        batch.values_location.kind == Location::kManaged) {
      Check(cudaStreamSynchronize(batch.stream), "cudaStreamSynchronize");
    }
  }

 private:
  static bool IsHost(Location location) {
    return location.kind == Location::kPageable ||
           location.kind == Location::kPinned;
  }

  void EvaluateStaged(const Batch<T>& batch, int num_threads) {
    // Borrowed for the call, so that evaluators do not each pin memory.
    const DeviceContext::Lease staging = DeviceContext::Acquire(device());
    staging->UseStream(batch.stream);
    const std::int64_t point_bytes = dimension_ * sizeof(T);
    const std::int64_t round =
        std::min({batch.num_points, kMaxRoundBytes / point_bytes,
                  PinnedValues::kBytes / std::int64_t{sizeof(T)}});
    internal::Buffer<T> uploaded(
        *staging, IsHost(batch.points_location) ? round * dimension_ : 0);
    T* const pinned =
        IsHost(batch.values_location)
            ? reinterpret_cast<T*>(staging->Kept<PinnedValues>().bytes.get())
            : nullptr;

    for (std::int64_t first = 0; first < batch.num_points; first += round) {
      const std::int64_t count = std::min(round, batch.num_points - first);
      const T* points = batch.points + first * dimension_;
      if (batch.points_location.kind == Location::kPageable) {
        staging->Kept<BatchUploader>().Upload(uploaded.data(), points,
                                              count * point_bytes, batch.stream,
                                              num_threads);
      } else if (batch.points_location.kind == Location::kPinned) {
        Check(cudaMemcpyAsync(uploaded.data(), points, count * point_bytes,
                              cudaMemcpyHostToDevice, batch.stream),
              "cudaMemcpyAsync");
      }
      if (!uploaded.empty()) points = uploaded.data();
      kernels_->Launch(points, count, pinned ? pinned : batch.values + first,
                       batch.stream);
      staging->Synchronize();
      if (pinned) std::copy_n(pinned, count, batch.values + first);
    }
  }

  std::int64_t dimension_;
  DeviceContext::Lease context_;
  std::unique_ptr<GpuKernels<T>> kernels_;
};

}  // namespace

Location Locate(const void* pointer) {
  if (!IsDriverLoaded()) return {};
  cudaPointerAttributes attributes;
  if (cudaPointerGetAttributes(&attributes, pointer) != cudaSuccess) {
    cudaGetLastError();  // The driver has no device.
    return {};
  }
  switch (attributes.type) {
    case cudaMemoryTypeHost:
      return {Location::kPinned};
    case cudaMemoryTypeManaged:
      return {Location::kManaged};
    case cudaMemoryTypeDevice:
      return {Location::kDevice, attributes.device};
    default:
      return {};
  }
}

template <typename T>
std::unique_ptr<GpuEvaluation<T>> GpuEvaluation<T>::Create(const Plan<T>& plan,
                                                           int device) {
  return std::make_unique<CudaEvaluation<T>>(plan, device);
}

template class GpuEvaluation<float>;
template class GpuEvaluation<double>;

}  // namespace ceres_gpu::cec2022
