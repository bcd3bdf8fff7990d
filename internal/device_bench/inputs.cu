#include "device_bench/inputs.h"
#include "platform/cuda_check.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::device_bench {
namespace {

constexpr int kBlockThreads = 256;

// One thread per value. It is never timed.
template <class T>
__global__ void FillKernel(Input input, std::int64_t count, T* values) {
  const std::int64_t index =
      std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count)
    values[index] =
        static_cast<T>(input(index % input.rows, index / input.rows));
}

}  // namespace

template <class T>
void FillOnDevice(const Input& input, std::int64_t count, T* values,
                  cudaStream_t stream) {
  FillKernel<<<internal::CeilDiv(count, kBlockThreads), kBlockThreads, 0,
               stream>>>(input, count, values);
  internal::CheckLaunch("FillKernel");
}

template void FillOnDevice(const Input&, std::int64_t, float*, cudaStream_t);
template void FillOnDevice(const Input&, std::int64_t, double*, cudaStream_t);

}  // namespace ceres_gpu::device_bench
