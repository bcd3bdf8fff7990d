// Uploads a batch of points from pageable memory.
//
// StagingRing suits long streams: each of its threads queues its own copies,
// and on a few megabytes they spend most of their time waiting for each other
// in the driver. Here the threads only fill pinned memory, and the caller alone
// queues what is ready, which also suits a stream that is bound to its thread.

#ifndef CERES_GPU_INTERNAL_CEC2022_BATCH_UPLOADER_H_
#define CERES_GPU_INTERNAL_CEC2022_BATCH_UPLOADER_H_

#include <cstddef>
#include <cstdint>

#include "platform/cuda_handles.h"

namespace ceres_gpu::cec2022 {

class BatchUploader {
 public:
  // The source may change as soon as this returns.
  void Upload(void* device, const void* source, std::int64_t bytes,
              cudaStream_t stream, int num_threads);

 private:
  static constexpr std::int64_t kBufferBytes = 8 << 20;

  // Threads fill one while the other is in flight.
  struct Buffer {
    internal::PinnedBytes bytes = internal::AllocatePinned(kBufferBytes);
    internal::Event is_free = internal::CreateEvent();
  };

  static void UploadThrough(std::byte* pinned, std::byte* device,
                            const std::byte* source, std::int64_t bytes,
                            cudaStream_t stream, int num_threads);

  Buffer buffers_[2];
};

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_BATCH_UPLOADER_H_
