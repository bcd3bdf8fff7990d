#include "cec2022/batch_uploader.h"

#include <algorithm>
#include <atomic>

#include "platform/parallel_for.h"
#include "platform/pinned_copy.h"

namespace ceres_gpu::cec2022 {

using internal::Check;

void BatchUploader::Upload(void* device, const void* source, std::int64_t bytes,
                           cudaStream_t stream, int num_threads) {
  for (std::int64_t first = 0; first < bytes; first += kBufferBytes) {
    const Buffer& buffer = buffers_[first / kBufferBytes % 2];
    Check(cudaEventSynchronize(buffer.is_free.get()), "cudaEventSynchronize");
    UploadThrough(buffer.bytes.get(), static_cast<std::byte*>(device) + first,
                  static_cast<const std::byte*>(source) + first,
                  std::min(kBufferBytes, bytes - first), stream, num_threads);
    Check(cudaEventRecord(buffer.is_free.get(), stream), "cudaEventRecord");
  }
}

void BatchUploader::UploadThrough(std::byte* pinned, std::byte* device,
                                  const std::byte* source, std::int64_t bytes,
                                  cudaStream_t stream, int num_threads) {
  // A thread fills a piece in a few microseconds.
  constexpr std::int64_t kPieceBytes = 64 << 10;
  // Shorter copies leave the link idle between them.
  constexpr std::int64_t kMinCopyBytes = 1 << 20;
  std::atomic<bool> is_filled[kBufferBytes / kPieceBytes] = {};
  std::int64_t queued = 0;
  const auto queue_filled = [&] {
    std::int64_t end = queued;
    while (end < bytes && is_filled[end / kPieceBytes]) {
      end = std::min(end + kPieceBytes, bytes);
    }
    if (end == queued || (end < bytes && end - queued < kMinCopyBytes)) return;
    Check(cudaMemcpyAsync(device + queued, pinned + queued, end - queued,
                          cudaMemcpyHostToDevice, stream),
          "cudaMemcpyAsync");
    queued = end;
  };
  const auto fill = [&](std::int64_t piece, int thread) {
    const std::int64_t first = piece * kPieceBytes;
    internal::CopyToPinned(pinned + first, source + first,
                           std::min(kPieceBytes, bytes - first));
    is_filled[piece] = true;
    if (thread == 0) queue_filled();  // Thread 0 is the caller.
  };
  internal::ParallelFor(num_threads, internal::CeilDiv(bytes, kPieceBytes),
                        fill);
  queue_filled();
}

}  // namespace ceres_gpu::cec2022
