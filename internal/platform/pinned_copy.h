// Fills pinned memory that a device is about to read.

#ifndef CERES_GPU_INTERNAL_PLATFORM_PINNED_COPY_H_
#define CERES_GPU_INTERNAL_PLATFORM_PINNED_COPY_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace ceres_gpu::internal {

// `pinned` is aligned to 16 bytes. The stores bypass the caches: a device reads
// lines that a core holds at little over half the link's rate.
inline void CopyToPinned(std::byte* pinned, const std::byte* source,
                         std::int64_t bytes) {
  std::int64_t done = 0;
#ifdef __SSE2__
  for (; done + 16 <= bytes; done += 16) {
    _mm_stream_si128(
        reinterpret_cast<__m128i*>(pinned + done),
        _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + done)));
  }
  _mm_sfence();
#endif
  std::memcpy(pinned + done, source + done, bytes - done);
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_PINNED_COPY_H_
