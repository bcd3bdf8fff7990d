// Owners of CUDA streams, events and pinned memory.

#ifndef CERES_GPU_INTERNAL_PLATFORM_CUDA_HANDLES_H_
#define CERES_GPU_INTERNAL_PLATFORM_CUDA_HANDLES_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "platform/cuda_check.h"

namespace ceres_gpu::internal {

template <auto kDestroy>
struct DestroyWith {
  template <class T>
  void operator()(T* handle) const {
    kDestroy(handle);
  }
};

using Stream = std::unique_ptr<CUstream_st, DestroyWith<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, DestroyWith<cudaEventDestroy>>;
using PinnedBytes = std::unique_ptr<std::byte, DestroyWith<cudaFreeHost>>;

// Does not synchronise with the default stream. A lower priority runs sooner.
inline Stream CreateStream(int priority = 0) {
  cudaStream_t stream = nullptr;
  Check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority),
        "cudaStreamCreate");
  return Stream(stream);
}

inline Event CreateEvent(unsigned flags = cudaEventDisableTiming) {
  cudaEvent_t event = nullptr;
  Check(cudaEventCreateWithFlags(&event, flags), "cudaEventCreate");
  return Event(event);
}

// Host memory that kernels and copy engines can reach.
inline PinnedBytes AllocatePinned(std::int64_t bytes) {
  void* pointer = nullptr;
  Check(cudaHostAlloc(&pointer, bytes,
                      cudaHostAllocPortable | cudaHostAllocMapped),
        "cudaHostAlloc");
  return PinnedBytes(static_cast<std::byte*>(pointer));
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_CUDA_HANDLES_H_
