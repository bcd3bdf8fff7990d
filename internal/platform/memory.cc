#include "platform/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <new>

#include "platform/format.h"

namespace ceres_gpu::internal {
namespace {

constexpr std::int64_t kCacheLineBytes = 64;
constexpr std::int64_t kHugePageBytes = 2 << 20;

// In all large arrays. Linux lends more than it has, and later kills the
// process.
std::atomic<std::int64_t> large_bytes = 0;

class AlignedHostMemory final : public Memory {
 public:
  // Large arrays ask for huge pages: touching them first costs far fewer
  // faults, and gathering from them far fewer TLB misses.
  void* Allocate(std::int64_t bytes) override {
    const bool is_large = bytes >= kHugePageBytes;
    const std::int64_t alignment = is_large ? kHugePageBytes : kCacheLineBytes;
    void* pointer = nullptr;
    if ((is_large && bytes > FreeHostBytes()) ||
        posix_memalign(&pointer, alignment, bytes) != 0)
      throw OutOfHostMemory(large_bytes + bytes);
    if (is_large) {
      large_bytes += bytes;
      madvise(pointer, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
    }
    return pointer;
  }

  void Free(void* pointer, std::int64_t bytes) noexcept override {
    if (bytes >= kHugePageBytes) large_bytes -= bytes;
    std::free(pointer);
  }
};

}  // namespace

Memory& HostMemory() {
  static auto* memory = new AlignedHostMemory;
  return *memory;
}

std::int64_t HostMemoryBytes() {
  static const std::int64_t machine_bytes = [] {
    const std::int64_t physical =
        sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    std::int64_t container = 0;
    std::ifstream("/sys/fs/cgroup/memory.max") >> container;
    return container > 0 ? std::min(physical, container) : physical;
  }();
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return static_cast<std::int64_t>(
      std::min<rlim_t>(machine_bytes, limit.rlim_cur));
}

std::int64_t FreeHostBytes() { return HostMemoryBytes() - large_bytes; }

std::string FormatBytes(double bytes) {
  const bool gigabytes = bytes >= 1e9;
  return Format("%.1f %s", bytes / (gigabytes ? 1e9 : 1e6),
                gigabytes ? "GB" : "MB");
}

}  // namespace ceres_gpu::internal
