// The two ways in which a GPU evaluates points that are in its own memory.

#ifndef CERES_GPU_INTERNAL_CEC2022_GPU_KERNELS_H_
#define CERES_GPU_INTERNAL_CEC2022_GPU_KERNELS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "cec2022/plan.h"
#include "platform/device_context.h"

namespace ceres_gpu::cec2022 {

template <typename T>
class GpuKernels {
 public:
  virtual ~GpuKernels() = default;

  // Queues the evaluation. Safe for several threads and streams.
  virtual void Launch(const T* points, std::int64_t num_points, T* values,
                      cudaStream_t stream) = 0;
};

// One kernel for everything, or null if the dimension is too large for it. The
// context must outlive the result.
template <typename T>
std::unique_ptr<GpuKernels<T>> CreateFusedKernel(
    const Plan<T>& plan, internal::DeviceContext* context);

// One kernel on each side of a matrix product, for any dimension.
template <typename T>
std::unique_ptr<GpuKernels<T>> CreateGemmPipeline(
    const Plan<T>& plan, internal::DeviceContext* context);

// Returns when the copy is ready for any stream.
template <typename T>
internal::Buffer<T> CopyToDevice(const std::vector<T>& numbers,
                                 internal::DeviceContext* context) {
  internal::Buffer<T> copy(*context, static_cast<std::int64_t>(numbers.size()));
  if (copy.empty()) return copy;
  context->staging().Upload(copy.data(), numbers.data(), copy.bytes(),
                            context->stream(), /*num_threads=*/1);
  context->Synchronize();
  return copy;
}

// The rows of a row-major matrix, each followed by zeros up to `stride`.
template <typename T>
std::vector<T> PadRows(const std::vector<T>& matrix, std::size_t row_length,
                       std::size_t stride) {
  const std::size_t num_rows = matrix.size() / row_length;
  std::vector<T> padded(num_rows * stride);
  for (std::size_t i = 0; i < num_rows; ++i) {
    std::copy_n(&matrix[i * row_length], row_length, &padded[i * stride]);
  }
  return padded;
}

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_GPU_KERNELS_H_
