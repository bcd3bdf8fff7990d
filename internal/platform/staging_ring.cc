#include "platform/staging_ring.h"

#include <algorithm>
#include <cstring>

#include "platform/parallel_for.h"
#include "platform/pinned_copy.h"

namespace ceres_gpu::internal {
namespace {

// Below this, waking threads costs more than the driver's own staging.
constexpr std::int64_t kMinStagedBytes = 1 << 20;
constexpr std::int64_t kMinChunkBytes = 256 << 10;
// This many threads fill the link.
constexpr int kMaxCopyThreads = 12;

bool IsWorthStaging(const void* host, std::int64_t bytes, int num_threads) {
  if (bytes < kMinStagedBytes || num_threads == 1) return false;
  cudaPointerAttributes attributes;
  Check(cudaPointerGetAttributes(&attributes, host),
        "cudaPointerGetAttributes");
  return attributes.type == cudaMemoryTypeUnregistered;
}

std::int64_t ChunkBytes(std::int64_t bytes, int num_threads) {
  return std::clamp(
      RoundUp(CeilDiv(bytes, 2 * std::int64_t{num_threads}), 4096),
      kMinChunkBytes, StagingRing::kSlotBytes);
}

void QueueCopy(void* to, const void* from, std::int64_t bytes,
               cudaStream_t stream) {
  Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream),
        "cudaMemcpyAsync");
}

}  // namespace

void StagingRing::Reserve(int num_threads) {
  const std::int64_t missing =
      num_threads - static_cast<std::int64_t>(lanes_.size());
  if (missing <= 0) return;
  std::byte* bytes =
      allocations_.emplace_back(AllocatePinned(missing * 2 * kSlotBytes)).get();
  for (std::int64_t i = 0; i < missing; ++i, bytes += 2 * kSlotBytes) {
    lanes_.push_back(
        {{{bytes, CreateEvent()}, {bytes + kSlotBytes, CreateEvent()}}});
  }
}

void StagingRing::ForEachChunk(
    int num_threads, std::int64_t num_chunks, cudaStream_t stream,
    const std::function<void(std::int64_t, int, std::byte*)>& fill) {
  Reserve(static_cast<int>(std::min<std::int64_t>(num_threads, num_chunks)));
  ParallelFor(num_threads, num_chunks, [&](std::int64_t chunk, int thread) {
    Check(cudaSetDevice(device_), "cudaSetDevice");
    Lane& lane = lanes_[thread];
    const Slot& slot = lane.slots[lane.next];
    lane.next ^= 1;
    Check(cudaEventSynchronize(slot.free.get()), "cudaEventSynchronize");
    fill(chunk, thread, slot.bytes);
    Check(cudaEventRecord(slot.free.get(), stream), "cudaEventRecord");
  });
}

void StagingRing::Upload(void* device, const void* source, std::int64_t bytes,
                         cudaStream_t stream, int num_threads) {
  if (!IsWorthStaging(source, bytes, num_threads))
    return QueueCopy(device, source, bytes, stream);
  num_threads = std::min(num_threads, kMaxCopyThreads);
  const std::int64_t chunk_bytes = ChunkBytes(bytes, num_threads);
  ForEachChunk(
      num_threads, CeilDiv(bytes, chunk_bytes), stream,
      [&](std::int64_t chunk, int, std::byte* slot) {
        const std::int64_t begin = chunk * chunk_bytes;
        const std::int64_t length = std::min(chunk_bytes, bytes - begin);
        CopyToPinned(slot, static_cast<const std::byte*>(source) + begin,
                     length);
        QueueCopy(static_cast<std::byte*>(device) + begin, slot, length,
                  stream);
      });
}

void StagingRing::Download(void* destination, const void* device,
                           std::int64_t bytes, cudaStream_t stream,
                           int num_threads) {
  if (!IsWorthStaging(destination, bytes, num_threads)) {
    QueueCopy(destination, device, bytes, stream);
    return Check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  }
  num_threads = std::min(num_threads, kMaxCopyThreads);
  const std::int64_t chunk_bytes = ChunkBytes(bytes, num_threads);
  ForEachChunk(
      num_threads, CeilDiv(bytes, chunk_bytes), stream,
      [&](std::int64_t chunk, int thread, std::byte* slot) {
        const std::int64_t begin = chunk * chunk_bytes;
        const std::int64_t length = std::min(chunk_bytes, bytes - begin);
        QueueCopy(slot, static_cast<const std::byte*>(device) + begin, length,
                  stream);
        // Waits for this copy alone, and not for those that others queue
        // meanwhile.
        cudaEvent_t arrived =
            lanes_[thread].slots[lanes_[thread].next ^ 1].free.get();
        Check(cudaEventRecord(arrived, stream), "cudaEventRecord");
        Check(cudaEventSynchronize(arrived), "cudaEventSynchronize");
        std::memcpy(static_cast<std::byte*>(destination) + begin, slot, length);
      });
}

}  // namespace ceres_gpu::internal
