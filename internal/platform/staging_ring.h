// Pinned memory through which host threads stream data to and from a device.
//
// Pinning a large array costs more than copying it, and the driver copies
// pageable memory with one thread, at a fifth of the link's speed. So each
// thread has two small slots, and fills one while the other is in flight.

#ifndef CERES_GPU_INTERNAL_PLATFORM_STAGING_RING_H_
#define CERES_GPU_INTERNAL_PLATFORM_STAGING_RING_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "platform/cuda_handles.h"

namespace ceres_gpu::internal {

class StagingRing {
 public:
  // Long enough to hide the cost of starting a copy, and within a core's L2.
  static constexpr std::int64_t kSlotBytes = 1 << 20;

  explicit StagingRing(int device) : device_(device) {}

  // Pins the slots of this many threads, if that has not been done.
  void Reserve(int num_threads);

  // Calls fill(chunk, thread, slot) for each chunk, on up to num_threads
  // threads. It may queue copies from or to the slot on `stream`, and the slot
  // is not handed out again until they are done.
  void ForEachChunk(int num_threads, std::int64_t num_chunks,
                    cudaStream_t stream,
                    const std::function<void(std::int64_t chunk, int thread,
                                             std::byte* slot)>& fill);

  // The source, in any kind of memory, may change as soon as this returns if it
  // is pageable, and otherwise once the stream has reached the copy.
  void Upload(void* device, const void* source, std::int64_t bytes,
              cudaStream_t stream, int num_threads);

  // Returns when the destination, in any kind of memory, is filled.
  void Download(void* destination, const void* device, std::int64_t bytes,
                cudaStream_t stream, int num_threads);

 private:
  struct Slot {
    std::byte* bytes;
    Event free;
  };
  struct Lane {
    Slot slots[2];
    int next = 0;
  };

  int device_;
  std::vector<PinnedBytes> allocations_;
  std::vector<Lane> lanes_;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_STAGING_RING_H_
